"""Finds the rows that two logs both hold, where their stamps and spellings differ a little."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, whole
from worldchat.logs.parse import ids


def row_keys(rows: pa.Table) -> np.ndarray:
    """What names a row of a file in `Settled`. It is the same before and after settling."""
    return ids.with_time(rows["digest"].to_numpy(), rows["line"].to_numpy())


def wording(text: Column) -> np.ndarray:
    """A hash of each text's letters and digits, without case and colour codes. Without any, of all of it."""
    text = pc.utf8_lower(whole(text))
    letters = pc.replace_substring_regex(text, r"[§&][0-9a-fk-orx]|[^\pL\pN]", "")
    return ids.hash_text(pc.if_else(pc.equal(letters, ""), pc.utf8_trim_whitespace(text), letters))


def nearest(
    key: np.ndarray, time: np.ndarray, other_key: np.ndarray, other_time: np.ndarray, reach: int
) -> np.ndarray:
    """For each row, the other row with its key that is nearest in time and within `reach`, or -1."""
    keys, times = np.concatenate([other_key, key]), np.concatenate([other_time, time])
    order = np.lexsort((times, keys))
    is_other = order < len(other_key)
    others, rows, passed = order[is_other], order[~is_other], np.cumsum(is_other)[~is_other]
    found = np.full(len(key), -1)
    if len(others):
        beside = others[np.clip([passed - 1, passed], 0, len(others) - 1)]
        apart = np.where(keys[beside] == keys[rows], np.abs(times[beside] - times[rows]), reach + 1)
        best = np.take_along_axis(beside, apart.argmin(axis=0)[None], axis=0)[0]
        found[rows - len(other_key)] = np.where(apart.min(axis=0) <= reach, best, -1)
    return found
