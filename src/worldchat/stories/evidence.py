"""Whether the chat around an event speaks of it, more than chat does by chance.

Where people talk all the time, some line always seems to fit. So events are moved to moments at which their players
were talking and nothing happened, and an event has a story only if its evidence is above nearly all of theirs.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.conversations.audience import LOCAL, NOBODY, PRIVATE, SAME_CHANNEL
from worldchat.conversations.names import TOKENISER, Precedents, addressees, find_mentions, word_ids
from worldchat.corpus.messages import Messages
from worldchat.corpus.tokenisers import chat
from worldchat.descriptions.scorer import MATCH
from worldchat.measures.chance import probability_of
from worldchat.names import name_words
from worldchat.stories.excerpt import Excerpt, distances, is_player
from worldchat.stories.query import Query
from worldchat.times import MICROSECONDS, microseconds

MOVES = 400
LEAST_EVIDENCE = 0.15
# The share of moved events that get a story. It leaves room for sampling error and busier times under a fifth.
BY_CHANCE = 0.16
_QUIET, _TALKING = microseconds("3min"), microseconds("1min")
_ROWS_AROUND = 20_000
# Seconds in which a line's weight falls to 1/e: before an event, after it, if it names it, and as a first reaction.
_BEFORE, _AFTER, _NAMING, _REFLEX = 45, 100, 300, 6
_AT_ONCE, _SILENCE, _PRESENT, _CROWD = 20, 60, 90, 180
# What any line counts against an event, so that much talk is no evidence.
_ORDINARY = 0.25
_SANCTIONS = {"kick", "ban", "mute", "pardon"}
CLASHES = {"death", "fight", *_SANCTIONS}
_ENDINGS = ("", "s", "es", "d", "ed", "ned")
# Model-written, and English. The descriptions add five more languages, and the other signs need none.
_REACTIONS = set(
    """die died dies dying dead ded death kill killed killing murder rip attack attacked attacking fight hit
    hitting shot shoot shooting respawn help halp run stop ow oww ouch oof oops sorry noo wtf omg gg ez damn
    dammit fuck shit gz grats congrats""".split()  # noqa: SIM905
)


class Signs:
    """What each message of an excerpt shows by itself."""

    def __init__(self, excerpt: Excerpt) -> None:
        query, messages, reach = excerpt.query, excerpt.messages, excerpt.messages.extra["reach"]
        self.seconds = (messages.time - query.time) / MICROSECONDS
        """From the event."""
        self.participant, self.distance, self.radius = _party(excerpt, self.seconds)
        self.addressee, party = addressees(messages, find_mentions(messages)), self.participant
        to_party = (self.addressee != NOBODY) & np.isin(self.addressee, messages.speaker[party])
        self.out_of_earshot = (reach == LOCAL) & (self.distance > 2 * self.radius)
        self.aside = (reach == PRIVATE) & ~(party & to_party)
        """A whisper to or from an outsider."""
        self.audible = ~(self.aside | (self.out_of_earshot & ~party) | messages.extra["notice"])
        self.names_party = to_party & (reach != PRIVATE)
        for player in query.players:
            self.names_party |= _share_said(messages, player) == 1
        # A ban has no name of its own, and is rare enough for the word to mean this one.
        name = query.type if query.type.casefold() in _SANCTIONS else query.name
        self.names_event = _share_said(messages, name)
        """The share of the words of the event's name."""
        alarmed = holds(messages, _REACTIONS) | (_share_said(messages, query.type) == 1)
        shouts = holds(messages, ["!"]) | ((messages.capitals > 0) & (messages.words[TOKENISER].lengths > 1))
        self.reaction = 0.75 * alarmed + shouts + 2 * _likeness(excerpt)
        """About 1 for a word of alarm, for shouting, and for sounding like the description of such events."""


signs_of = lru_cache(1)(Signs)


def _likeness(excerpt: Excerpt) -> np.ndarray | float:
    """From 0 to 1."""
    kind = "death" if excerpt.query.opposed else excerpt.query.type.casefold()
    if kind not in ("death", "fight"):
        # Nothing describes it, so no line is known to be ordinary.
        return 0.1
    return probability_of(excerpt.sounds_like(f"{kind}s") - MATCH / 3)


@lru_cache(1)
def evidence(excerpt: Excerpt) -> np.ndarray:
    """Each message's, which adds up to the event's: what it shows, weighed by who said it and when."""
    if not len(excerpt.rows):
        return np.zeros(0)
    query, signs, speaker = excerpt.query, signs_of(excerpt), excerpt.messages.speaker
    seconds, party, lone = signs.seconds, signs.participant, len(query.players) == 1
    crowd = len(np.unique(speaker[~party & (abs(seconds) <= _CROWD)]))
    # Who talks on a channel of their own may be anywhere.
    bystander = np.where(excerpt.messages.extra["reach"] == SAME_CHANNEL, 0.4, 1) / np.sqrt(max(crowd, 1))
    who = np.where(party | signs.names_party, 1, bystander) * signs.audible
    when = np.exp(-np.where(seconds < 0, -seconds / _BEFORE, seconds / _AFTER))
    shown = who * when * (signs.reaction + (signs.names_party & ~party) / 2 - _ORDINARY)
    # A hunt may be called long before, but a mention of a zombie foretells nobody's death.
    named = when if lone and is_clash(query) else np.exp(-abs(seconds) / _NAMING)
    shown += 3 * np.maximum(who, 0.5) * named * (signs.names_event >= 0.5)
    # Whoever breaks a silence then, or types in the first seconds after their own death, is hardly on another subject.
    if lone or query.opposed:
        previous = Precedents(speaker, excerpt.messages.world).before(speaker, np.arange(len(party)))
        speaks_up = (abs(seconds) <= _AT_ONCE) & ((previous < 0) | (seconds - seconds[previous] > _SILENCE))
        shown += party * (speaks_up / 2 + 3.5 * (seconds > 0) * np.exp(-abs(seconds) / _REFLEX))
    # The more is said, the further its sum strays by chance.
    return shown * signs.audible / np.sqrt(1 + (who * when).sum() / 2)


def move(queries: Sequence[Query], messages: Messages, events: pa.Table, seed: int = 0) -> list[Query]:
    """`MOVES` copies at most, each at a moment when one of its players talks, and far from these events."""
    random, moved = np.random.default_rng(seed), []
    happened, worlds = events["time"].cast(pa.int64()).to_numpy(), events["world"].fill_null("")
    for query in queries:
        row = messages.between(query.time, None).start
        around = messages[max(row - _ROWS_AROUND, 0) : row + _ROWS_AROUND]
        theirs = around.world == (around.worlds.index(query.world) if query.world in around.worlds else -1)
        rows = np.flatnonzero(theirs & (is_player(around, query.players) if query.players else True))
        rows = random.choice(rows, MOVES) if len(rows) else rows
        times = around.time[rows] + random.integers(-_TALKING, _TALKING, len(rows))
        busy = np.sort(np.append(happened[np.asarray(pc.equal(worlds, query.world))], query.time))
        quiet = np.searchsorted(busy, times - _QUIET) == np.searchsorted(busy, times + _QUIET)
        # The call to a hunt names it long before, and is no chance remark.
        quiet &= is_clash(query) | (abs(times - query.time) > query.before)
        for at, time in [*zip(rows[quiet], times[quiet].tolist(), strict=True)][: MOVES // len(queries)]:
            place = (float(around.x[at]), float(around.y[at])) if np.isfinite(around.x[at]) else None
            moved.append(replace(query, time=time, place=query.place and place))
    return moved


def is_clash(query: Query) -> bool:
    return query.opposed or query.type.casefold() in CLASHES


def holds(messages: Messages, wanted: Iterable[str], first: bool = False) -> np.ndarray:
    """Which messages have one of these words, or start with one."""
    words = messages.words[TOKENISER]
    ids, is_wanted = word_ids(words.vocabulary), np.zeros(len(words.vocabulary), bool)
    is_wanted[[ids[word] for word in wanted if word in ids]] = True
    row, found = np.repeat(np.arange(len(words)), words.lengths), is_wanted[words.flat]
    return np.bincount(row, found & (np.diff(row, prepend=-1) > 0) if first else found, len(words)) > 0


def _share_said(messages: Messages, name: str) -> np.ndarray:
    """The share of a name's words that each message holds, as they are or with an ending."""
    parts = name_words(re.sub(r"[_:]", " ", name), chat)
    parts = [part for part in parts if part not in ("the", "of", "a")] or parts
    said = (holds(messages, [part + ending for ending in _ENDINGS]) for part in parts)
    return sum(said, np.zeros(len(messages))) / max(len(parts), 1)


def _party(excerpt: Excerpt, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Which messages are the party's, how far each is from the event, and how far counts as near.

    A query without players takes those who spoke there and then, and one without a place takes theirs.
    """
    query, messages, radius = excerpt.query, excerpt.messages, excerpt.radius
    then = (abs(seconds) <= _PRESENT) & ~np.isnan(messages.x)
    if not query.players:
        distance = distances(messages, query.place)
        return np.isin(messages.speaker, messages.speaker[then & (distance <= radius)]), distance, radius
    party = is_player(messages, query.players)
    if not (there := party & then).any():
        return party, distances(messages, query.place), radius
    place = query.place or (float(np.median(messages.x[there])), float(np.median(messages.y[there])))
    distance = distances(messages, place)
    # Worlds differ in scale, so the party's own spread widens the radius.
    return party, distance, max(radius, 2 * float(np.median(distance[there])))
