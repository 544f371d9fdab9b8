"""The players: when and where they play, with whom, and how they type."""

from dataclasses import dataclass, field
from random import Random

from worldchat.simulation.geography import Geography
from worldchat.simulation.phrases import word_lists

SPECIALITIES = ("teacher", "seller", "leader")
BOT = "bot"
_CIRCLE = 10
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEXT_KEY = {key: row[i + 1 if i + 1 < len(row) else i - 1] for row in _KEY_ROWS for i, key in enumerate(row)}
_SHORT = {
    "you": "u",
    "your": "ur",
    "are": "r",
    "please": "plz",
    "thanks": "thx",
    "people": "ppl",
    "okay": "k",
}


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
            text = " ".join([_SHORT.get(word, word) for word in text.replace("'", "").split()])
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
