"""Floods: bursts in which one player repeats, or nearly repeats, their own lines."""

import re
from dataclasses import dataclass

import numpy as np

from worldchat.conversations.blocks import by_speaker
from worldchat.conversations.names import TOKENISER
from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import distinct, run_starts
from worldchat.corpus.words import Words
from worldchat.times import microseconds

_QUICK_PAUSE, _LONGEST_PAUSE = microseconds("2min"), microseconds("20min")
_FEWEST_REPEATS = 4
# A flood may go round a few lines, and have a few others in between.
_LOOK_BACK, _MOST_BETWEEN = 8, 2
_LEAST_DICE = 0.5
# Ordinary talk on one subject shares half its words too, so loose repeats count for less: by their Dice squared.
_LEAST_LIKENESS = _FEWEST_REPEATS * 0.75**2
_STEM = 6


@dataclass(frozen=True)
class Floods:
    """Flood i has rows[offsets[i]:offsets[i + 1]] of the chat. The earliest comes first."""

    rows: np.ndarray
    offsets: np.ndarray
    commonest: np.ndarray
    """For each, the row of the line that it repeats most."""


def find_floods(messages: Messages) -> Floods:
    pieces = []
    for batch in by_speaker(messages):
        said = batch.messages
        quick, _ = _repeated(said, _QUICK_PAUSE, np.ones(len(said), bool))
        # A flood starts with quick repeats. Those that follow it or lead up to it may be minutes apart.
        slow, copies = _repeated(said, _LONGEST_PAUSE, quick > 0)
        lines = np.flatnonzero((quick > 0) | np.isin(slow, slow[(quick > 0) & (slow > 0)]))
        opens = _opens(said[lines], _LONGEST_PAUSE)
        starts = np.flatnonzero(opens)
        commonest = lines[np.lexsort((-copies[lines], np.cumsum(opens)))][starts]
        pieces.append((batch.rows[lines], np.diff(starts, append=len(lines)), batch.rows[commonest]))
    rows, sizes, commonest = map(np.concatenate, zip(*pieces, strict=True))
    offsets = ragged.offsets_of(sizes)
    order = np.argsort(rows[offsets[:-1]])
    return Floods(*ragged.take(rows, offsets, order), commonest[order])


def _opens(said: Messages, pause: int) -> np.ndarray:
    """Which of these messages, sorted by speaker, begin a burst."""
    return run_starts(said.speaker) | run_starts(said.world) | (np.diff(said.time, prepend=0) > pause)


def _repeated(messages: Messages, pause: int, wanted: np.ndarray) -> np.ndarray:
    """For each message its run of repeats, or 0, and its copies nearby. It reads the bursts with a `wanted` one."""
    burst = np.cumsum(_opens(messages, pause))
    long = np.flatnonzero(((np.bincount(burst) > _FEWEST_REPEATS) & (np.bincount(burst, wanted) > 0))[burst])
    said, burst, found = messages.words[TOKENISER][long], burst[long], np.zeros((2, len(messages)), np.int64)
    later, earlier, dice = _alike(said, burst)
    likeness, same = np.zeros(len(said)), dice == 1
    np.maximum.at(likeness, later, dice**2)
    lines = distinct(np.concatenate([later, earlier]))
    opens = run_starts(burst[lines]) | (np.diff(lines, prepend=0) > _MOST_BETWEEN + 1)
    starts = np.flatnonzero(opens)
    run, sizes = np.cumsum(opens) - 1, np.diff(starts, append=len(lines))
    repeats = np.bincount(run, np.isin(lines, later), len(starts))
    spanned = lines[starts + sizes - 1] - lines[starts] + 1
    floods = (repeats >= _FEWEST_REPEATS) & (sizes > _FEWEST_REPEATS) & (3 * repeats >= 2 * spanned)
    floods &= np.bincount(run, likeness[lines], len(starts)) >= _LEAST_LIKENESS
    found[0, long[lines]] = floods[run] * (run + 1)
    found[1, long] = np.bincount(np.concatenate([later[same], earlier[same]]), minlength=len(said))
    return found


def _alike(said: Words, burst: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of nearby lines in a burst with the same stems, or half of them and two; and their Dice coefficient."""
    stem, line = _stems(said)
    shared = np.zeros(len(said) * _LOOK_BACK, np.int32)
    uses = np.arange(len(stem))
    for back in range(1, _LOOK_BACK + 1):
        uses = uses[uses >= back]
        lag = line[uses] - line[uses - back]
        near = (stem[uses] == stem[uses - back]) & (lag <= _LOOK_BACK)
        uses = uses[near]
        np.add.at(shared, line[uses] * _LOOK_BACK + lag[near] - 1, np.int32(1))
    pairs = np.flatnonzero(shared)
    later, size = pairs // _LOOK_BACK, np.bincount(line)
    earlier = later - pairs % _LOOK_BACK - 1
    dice = 2 * shared[pairs] / (size[later] + size[earlier])
    alike = (burst[later] == burst[earlier]) & ((dice == 1) | ((dice >= _LEAST_DICE) & (shared[pairs] > 1)))
    return later[alike], earlier[alike], dice[alike]


def _stems(said: Words) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct stem of each line, sorted by stem. Lines of nothing but marks share the stem 0."""
    numbers, stem_of = {"": 0}, np.zeros(len(said.vocabulary), np.int64)
    for word in distinct(said.flat).tolist():
        letters = re.sub(r"(.)\1+", r"\1", re.sub(r"[\d?!]", "", said.vocabulary[word]))
        stem_of[word] = numbers.setdefault(letters[:_STEM], len(numbers))
    stem, line = stem_of[said.flat], np.repeat(np.arange(len(said)), said.lengths)
    stem, line = stem[stem > 0], line[stem > 0]
    bare = np.flatnonzero(np.bincount(line, minlength=len(said)) == 0)
    return np.divmod(distinct(np.concatenate([bare, stem * len(said) + line])), max(len(said), 1))
