"""Which conversations go on a sheet: a quarter at random, to score with, and the rest to learn from."""

import zlib

import numpy as np

from worldchat.conversations.names import TOKENISER
from worldchat.corpus.messages import Messages
from worldchat.roles.talks import Talks

SHOWN_MESSAGES = 40
_ONE_IN = 4
_ENOUGH_WORDS = 40


def worth_labelling(talks: Talks, chances: dict[str, np.ndarray]) -> np.ndarray:
    """The model's doubt, less where there is little to learn from, nobody to talk to, or too much to read."""
    speakers, sizes = np.diff(talks.cast_offsets), np.diff(talks.offsets)
    doubt = 1 - chances["activity"].max(axis=1) + talks.over_cast(1 - chances["role"].max(axis=1)) / speakers
    words = np.diff(talks.messages.words[TOKENISER].offsets[talks.offsets])
    substance = (words / _ENOUGH_WORDS).clip(max=1) * np.where(speakers > 1, 1, 0.5)
    return doubt * substance * (SHOWN_MESSAGES / 2 / sizes).clip(max=1)


def lots(messages: Messages, first_rows: np.ndarray, seed: int) -> np.ndarray:
    """A random number in [0, 1) for each conversation, which stays the same when logs or labels are added."""
    names = np.array([zlib.crc32(f"{seed} {name}".encode()) for name in messages.speakers], np.uint64)
    mixed = messages.time[first_rows].astype(np.uint64) + (
        names[messages.speaker[first_rows]] << np.uint64(32)
    )
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 0x9E3779B97F4A7C15)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2.0**53


def choose(
    lot: np.ndarray, worth: np.ndarray, guess: np.ndarray, unlabelled: np.ndarray, size: int
) -> list[tuple[int, bool]]:
    """Conversations in the sheet's order, each with whether it was drawn at random.

    Those that may be drawn are never picked, so the picks of earlier sheets do not skew later draws. The
    picks take turns among the guessed activities, and the draws are spread out, for those who stop early.
    """
    drawable = lot < 1 / _ONE_IN
    drawn = _lowest(lot, unlabelled & drawable, size // _ONE_IN)
    pickable = unlabelled & ~drawable
    queues = [_lowest(-worth, pickable & (guess == kind), size) for kind in np.unique(guess[pickable])]
    # Each further pick of one activity is worth less than the one before.
    ranked = sorted((-worth[one] / (1 + turn), one) for queue in queues for turn, one in enumerate(queue))
    places = [(turn + 0.0, one, False) for turn, (_, one) in enumerate(ranked[: size - len(drawn)])]
    places += [((turn + 1) * (_ONE_IN - 1) - 0.5, one, True) for turn, one in enumerate(drawn)]
    return [(int(one), at_random) for _, one, at_random in sorted(places)]


def _lowest(values: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    candidates = np.flatnonzero(among)
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]
