"""Whether anyone spoke of an event at all, and the lines of its moment, which the weighted clues undervalue.

Their weights come from hunts, where a party talks beforehand and is of one mind. A killing has two sides, and
most of its talk comes afterwards.
"""

from collections.abc import Mapping

import numpy as np

from worldchat.conversations.names import TOKENISER, Precedents
from worldchat.stories.clues import share_said
from worldchat.stories.excerpt import Excerpt
from worldchat.stories.query import Query
from worldchat.times import MICROSECONDS

# Seconds before and after the event.
_MOMENT, _WIDER = (45, 60), (120, 120)
_AT_ONCE = 20
_SILENCE, _BREAK = 60, 120
# Among more speakers than this, a bystander's cry may be about anything.
_FEW = 5
_STRONG_LANGUAGE = 1.5
_CLASHES = {"death", "fight", "kick", "ban"}
# Model-written, and English. In other languages the remaining signs still work.
_REACTIONS = set(
    """die died dies dying dead ded death kill killed killing murder rip attack attacked attacking fight hit
    hitting shot shoot shooting respawn help halp run stop ow oww ouch oof oops sorry noo wtf omg gg ez damn
    dammit fuck shit gz grats congrats""".split()  # noqa: SIM905
)


def at_the_moment(excerpt: Excerpt, clues: Mapping[str, np.ndarray]) -> np.ndarray:
    """What each side of a clash, or a lone player, said as it happened, and how others reacted."""
    query, party = excerpt.query, clues["participant"] > 0
    if len(query.players) != 1 and not _is_clash(query, clues):
        return np.zeros(len(party), bool)
    own = party & _within(excerpt, _WIDER if len(query.players) > 1 else _MOMENT)
    return (own | _reactions(excerpt, clues)) & _audible(excerpt, clues)


def about_the_event(excerpt: Excerpt, clues: Mapping[str, np.ndarray], chosen: np.ndarray) -> np.ndarray:
    """The chosen lines from the first run of talk with a sign of the event in it. Without any sign, none."""
    messages, party = excerpt.messages, clues["participant"] > 0
    seconds = (messages.time - excerpt.query.time) / MICROSECONDS
    near = party & chosen & _within(excerpt, _WIDER)
    previous = Precedents(messages.speaker, messages.world).before(messages.speaker, np.arange(len(party)))
    speaks_up = (abs(seconds) <= _AT_ONCE) & ((previous < 0) | (seconds - seconds[previous] > _SILENCE))
    signs = (_reactions(excerpt, clues) & _within(excerpt, _MOMENT)) | (party & speaks_up)
    if len(excerpt.query.players) != 1 or not _is_clash(excerpt.query, clues):
        # A hunt may be called long before, but a mention of a zombie foretells nobody's death.
        signs |= (clues["names_event"] >= 0.5) | (clues["language"] > _STRONG_LANGUAGE)
        signs |= near & (_within(excerpt, _MOMENT) | (len(np.unique(messages.speaker[near])) > 1))
    lines = np.flatnonzero(chosen)
    run = np.cumsum(np.diff(seconds[lines], prepend=-np.inf) > _BREAK)
    return lines[run >= run[signs[lines]].min(initial=len(lines) + 1)]


def _is_clash(query: Query, clues: Mapping[str, np.ndarray]) -> bool:
    kind = query.type.casefold()
    # A kill by two players whom nobody called to it may well be that of one by the other.
    duel = kind == "kill" and len(query.players) == 2 and not (clues["calls"] > 0.25).any()
    return duel or query.opposed or kind in _CLASHES


def _reactions(excerpt: Excerpt, clues: Mapping[str, np.ndarray]) -> np.ndarray:
    """A word of alarm or the event's name: by or about a participant around then, or by anyone right after."""
    words = excerpt.messages.words[TOKENISER]
    spelling = words.vocabulary.words
    alarmed = np.array([spelling[word] in _REACTIONS for word in words.flat.tolist()], bool)
    reacts = np.bincount(np.repeat(np.arange(len(words)), words.lengths), alarmed, len(words)) > 0
    reacts |= (clues["names_event"] >= 0.5) | (share_said(excerpt.messages, excerpt.query.type) == 1)
    involved = (clues["participant"] + clues["names_party"] > 0) & _within(excerpt, _WIDER)
    few = len(np.unique(excerpt.messages.speaker[_within(excerpt, _WIDER)])) <= _FEW
    return reacts & (involved | (_within(excerpt, (0, _AT_ONCE)) & (few | (clues["near"] > 0))))


def _audible(excerpt: Excerpt, clues: Mapping[str, np.ndarray]) -> np.ndarray:
    elsewhere = (clues["out_of_earshot"] > 0) & (clues["participant"] == 0)
    return (clues["private"] == 0) & ~elsewhere & ~excerpt.messages.extra["notice"]


def _within(excerpt: Excerpt, window: tuple[int, int]) -> np.ndarray:
    seconds = (excerpt.messages.time - excerpt.query.time) / MICROSECONDS
    return (-window[0] <= seconds) & (seconds <= window[1])
