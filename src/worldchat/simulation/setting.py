"""What is fixed before the first day: the phrases, the island and the players.

The phrase files lie beside this module, and scripts/README.md describes their notation. The island is five kinds
of country around a lake, each with a town. Players differ in when and where they play, with whom, and how they type.
"""

import math
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

_FOLDER = Path(__file__).parent
_CHOICE = re.compile(r"\[([^][]*)\]")
_SLOT = re.compile(r"\{(\w+)\}")

Exchange = list[tuple[str, str]]
"""A few turns that belong together: who speaks (A, B or C), and the pattern of their line."""
Place = tuple[int, int]
WATER = "water"
TOWN = "town"
_STRAYS = 0.03
SPECIALITIES = ("teacher", "seller", "leader")
BOT = "bot"
_CIRCLE = 10
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEXT_KEY = {key: row[i + 1 if i + 1 < len(row) else i - 1] for row in _KEY_ROWS for i, key in enumerate(row)}


@dataclass(frozen=True)
class Beat:
    exchanges: list[Exchange]
    times: tuple[int, int]
    """The fewest and the most exchanges to play."""


@dataclass(frozen=True)
class Script:
    activity: str
    roles: list[str]
    """The role of A, and that of everyone else."""
    share: float
    cast: tuple[int, int]
    channels: dict[str, float]
    in_town: float
    beats: dict[str, Beat]


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _exchanges(lines: str) -> list[Exchange]:
    return [[(turn[0], turn[3:]) for turn in line.split(" / ")] for line in lines.strip().splitlines()]


@cache
def word_lists() -> dict[str, list[str]]:
    return {name: re.split(r",\s+", words.strip()) for name, words in _read(_FOLDER / "words.toml").items()}


@cache
def _short_forms() -> dict[str, str]:
    return dict(pair.split("/") for pair in word_lists()["short_form"])


@cache
def lands() -> dict[str, dict[str, Any]]:
    """Each terrain's own word lists, and under `talk` its own exchanges."""
    return {
        land: {key: _exchanges(text) if key == "talk" else text.split(", ") for key, text in lists.items()}
        for land, lists in _read(_FOLDER / "lands.toml").items()
    }


@cache
def scripts() -> dict[str, Script]:
    return {path.stem: _script(_read(path)) for path in sorted((_FOLDER / "scripts").glob("*.toml"))}


def _script(fields: dict[str, Any]) -> Script:
    beats = {
        name: Beat(_exchanges(beat["lines"]), tuple(beat.get("times", (1, 1))))
        for name, beat in fields["beats"].items()
    }
    fields.update(cast=tuple(fields["cast"]), beats=beats)
    return Script(**fields)


def expand(pattern: str, fill: Callable[[str], str], random: Random) -> str:
    """Picks one side of each [this|that], and fills each {slot}."""
    if "[" in pattern:
        pattern = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), pattern)
    if "{" in pattern:
        pattern = _SLOT.sub(lambda slot: fill(slot[1]), pattern)
    return " ".join(pattern.split())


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
    tics: list[str] = field(default_factory=list)
    planted: str = ""

    def types(self, text: str, random: Random) -> str:
        """A line as this player would type it."""
        if self.shortens:
            text = " ".join([_short_forms().get(word, word) for word in text.replace("'", "").split()])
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
    words = word_lists()
    names = random.sample(
        [start + end for start in words["name_start"] for end in words["name_end"]], count + bots
    )
    guilds = words["guild"][: max(1, count // 40)]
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
            tics=random.sample(words["tic"], 2),
        )
        for number, name in enumerate(names)
    ]
    for number, player in enumerate(random.sample(players[:count], specialists * len(SPECIALITIES))):
        player.planted = SPECIALITIES[number % len(SPECIALITIES)]
        player.keenness = max(player.keenness, 1.6)
    for player in players[count:]:
        player.planted = BOT
    return players
