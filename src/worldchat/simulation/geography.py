"""The island: five kinds of country around a lake, each with a town."""

import math
from dataclasses import dataclass
from random import Random

from worldchat.simulation.phrases import lands, word_lists

Place = tuple[int, int]
WATER = "water"
TOWN = "town"
_STRAYS = 0.03


@dataclass(frozen=True)
class Geography:
    terrain: dict[Place, str]
    squares: dict[str, list[Place]]
    """Where players stay in each terrain. Only strays reach the shore, so chat thins out toward it."""
    towns: dict[str, Place]
    countries: list[str]
    """The terrains where monsters live."""

    def near(self, place: Place, random: Random) -> Place:
        """The square itself or a dry one close by."""
        reach = 3 if random.random() < _STRAYS else 1
        step = (place[0] + random.randint(-reach, reach), place[1] + random.randint(-reach, reach))
        return place if self.terrain.get(step, WATER) == WATER else step

    def nearest_town(self, place: Place) -> str:
        return min(self.towns, key=lambda town: math.dist(self.towns[town], place))


def draw_island(size: int, random: Random) -> Geography:
    countries = [name for name in lands() if name != TOWN]
    random.shuffle(countries)
    middle = (size - 1) / 2
    turn, *phases = (random.uniform(0, math.tau) for _ in range(4))
    terrain = {}
    for x in range(size):
        for y in range(size):
            out, angle = math.hypot(x - middle, y - middle) / middle, math.atan2(y - middle, x - middle)
            shore = 0.95 + 0.07 * math.sin(3 * angle + phases[0]) + 0.04 * math.sin(7 * angle + phases[1])
            lake = 0.15 + 0.05 * math.sin(2 * angle + phases[1])
            bearing = (angle + turn + 0.18 * math.sin(8 * out + phases[2])) / math.tau
            country = countries[math.floor(bearing * len(countries)) % len(countries)]
            terrain[x, y] = country if lake < out < shore else WATER

    towns = {}
    for number, name in enumerate(word_lists()["town"]):
        angle = math.tau * (number + random.uniform(0.3, 0.7)) / len(word_lists()["town"]) - turn
        out = middle * random.uniform(0.5, 0.62)
        x, y = towns[name] = round(middle + out * math.cos(angle)), round(middle + out * math.sin(angle))
        reach = range(-(size // 24), size // 24 + 1)
        terrain |= {(x + east, y + north): TOWN for east in reach for north in reach}

    squares: dict[str, list[Place]] = {}
    band = range(-(size // 16), size // 16 + 1)
    for (x, y), kind in terrain.items():
        around = (terrain.get((x + east, y + north), WATER) for east in band for north in band)
        if kind == TOWN or WATER not in around:
            squares.setdefault(kind, []).append((x, y))
    return Geography(terrain, squares, towns, countries)
