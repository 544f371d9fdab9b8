"""What is fixed before the first day: the phrases, the island and the players.

The phrase files lie beside this module, and scripts/README.md describes their notation. The island is five kinds
of country around a lake, each with a town. Players differ in when and where they play, with whom, and how they type.
"""

import math
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

_FOLDER = Path(__file__).parent
_CHOICE = re.compile(r"\[([^][]*)\]")
_SLOT = re.compile(r"\{(\w+)\}")

Exchange = list[tuple[str, str]]
"""A few turns that belong together: who speaks (A, B or C), and the pattern of their line."""
Script = dict[str, Any]
"""A file of scripts/, whose README.md says what each key means."""
Place = tuple[int, int]
WATER = "water"
TOWN = "town"
_STRAYS = 0.03
SPECIALITIES = ("teacher", "seller", "leader")
BOT = "bot"
_CIRCLE = 10
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEXT_KEY = {key: row[i + 1 if i + 1 < len(row) else i - 1] for row in _KEY_ROWS for i, key in enumerate(row)}


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _exchanges(lines: str) -> list[Exchange]:
    return [[(turn[0], turn[3:]) for turn in line.split(" / ")] for line in lines.strip().splitlines()]


def _script(path: Path) -> Script:
    script = _read(path)
    for beat in script["beats"].values():
        beat["lines"] = _exchanges(beat["lines"])
    return script


WORDS = {name: re.split(r",\s+", words.strip()) for name, words in _read(_FOLDER / "words.toml").items()}
_SHORT_FORMS = dict(pair.split("/") for pair in WORDS["short_form"])
# Each terrain's own word lists, and under `talk` its own exchanges.
LANDS: dict[str, dict[str, Any]] = {
    land: {key: _exchanges(text) if key == "talk" else text.split(", ") for key, text in lists.items()}
    for land, lists in _read(_FOLDER / "lands.toml").items()
}
BOTS = _read(_FOLDER / "bots.toml")["bots"]
SCRIPTS = {path.stem: _script(path) for path in sorted((_FOLDER / "scripts").glob("*.toml"))}


def expand(pattern: str, fill: Callable[[str], str], random: Random) -> str:
    """Picks one side of each [this|that], and fills each {slot}."""
    chosen = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), pattern)
    return " ".join(_SLOT.sub(lambda slot: fill(slot[1]), chosen).split())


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
    countries = [name for name in LANDS if name != TOWN]
    random.shuffle(countries)
    middle = (size - 1) / 2
    turn, *phases = (random.uniform(0, math.tau) for _ in range(4))
    terrain = {}
    for x, y in product(range(size), repeat=2):
        out, angle = math.hypot(x - middle, y - middle) / middle, math.atan2(y - middle, x - middle)
        shore = 0.95 + 0.07 * math.sin(3 * angle + phases[0]) + 0.04 * math.sin(7 * angle + phases[1])
        lake = 0.15 + 0.05 * math.sin(2 * angle + phases[1])
        bearing = (angle + turn + 0.18 * math.sin(8 * out + phases[2])) / math.tau
        country = countries[math.floor(bearing * len(countries)) % len(countries)]
        terrain[x, y] = country if lake < out < shore else WATER

    towns = {}
    for number, name in enumerate(WORDS["town"]):
        angle = math.tau * (number + random.uniform(0.3, 0.7)) / len(WORDS["town"]) - turn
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


@dataclass(eq=False)
class Player:
    name: str
    keenness: float
    """How likely they are to be online, against the others."""
    free_days: list[int]
    haunt: str
    """The terrain where they are found most."""
    guild: str
    circle: int
    """Players of one circle are on each other's list of friends."""
    typo_rate: float
    shortens: bool
    capitalises: bool
    tics: list[str]
    planted: str = ""

    def types(self, text: str, random: Random) -> str:
        """A line as this player would type it."""
        if self.shortens:
            text = " ".join([_SHORT_FORMS.get(word, word) for word in text.replace("'", "").split()])
        if random.random() < self.typo_rate:
            text = _mistype(text, random)
        if self.capitalises:
            text = text[0].upper() + text[1:]
        if random.random() < 0.06 and not text.endswith("?"):
            text += " " + random.choice(self.tics)
        return text


def _mistype(text: str, random: Random) -> str:
    at = random.randrange(len(text))
    pair = text[at : at + 2]
    if at == 0 or len(pair) < 2 or not (pair.isalpha() and pair.islower()):
        return text
    slips = (pair[::-1], pair[1], pair[0] + pair, _NEXT_KEY[pair[0]] + pair[1])
    return text[:at] + random.choice(slips) + text[at + 2 :]


def populate(count: int, specialists: int, bots: int, geography: Geography, random: Random) -> list[Player]:
    """`count` people, of whom `specialists` favour each speciality, and then the bots."""
    names = [start + end for start in WORDS["name_start"] for end in WORDS["name_end"]]
    guilds = WORDS["guild"][: max(1, count // 40)]
    players = [
        Player(
            name=name,
            keenness=min(random.lognormvariate(0, 0.6), 3),
            free_days=random.sample(range(7), 3),
            haunt=random.choice(geography.countries),
            guild=guilds[number % len(guilds)],
            circle=number // _CIRCLE,
            typo_rate=random.uniform(0.02, 0.25),
            shortens=random.random() < 0.35,
            capitalises=random.random() < 0.25,
            tics=random.sample(WORDS["tic"], 2),
        )
        for number, name in enumerate(random.sample(names, count + bots))
    ]
    for number, player in enumerate(random.sample(players[:count], specialists * len(SPECIALITIES))):
        player.planted = SPECIALITIES[number % len(SPECIALITIES)]
        player.keenness = max(player.keenness, 1.6)
    for player in players[count:]:
        player.planted = BOT
    return players
