"""Ids made from a row's content, hashed in NumPy. Users' labels refer to them, so they must never change."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, as_text, flags, is_list, text_buffers, whole

LENGTH = 13
MADE = r"^[a-p][a-z2-7]{12}(-\d+)?$"
_CONTENT = ("world", "speaker", "text", "x", "y", "channel", "recipient", "type", "name", "participants")
_ODD = np.uint64(0x9E3779B97F4A7C15)
_LETTERS = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz234567", np.uint8)
_PAIRS = np.stack(np.meshgrid(_LETTERS, _LETTERS, indexing="ij"), axis=-1).reshape(-1).view(np.uint16)
_LAST_WORD = np.array([(1 << 8 * (length or 8)) - 1 for length in range(8)], np.uint64)
# Few enough rows for the passes over them to stay in the processor's cache.
_ROWS = 1 << 13


def mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, in place."""
    values ^= values >> np.uint64(30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def hash_text(text: Column) -> np.ndarray:
    """The sum over a value's 8-byte words, each mixed with its place. Null and empty give 0."""
    text = whole(text)
    data, offsets = text_buffers(text.fill_null("") if text.null_count else text)
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    words = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
    hashes = np.empty(len(text), np.uint64)
    for start in range(0, len(text), _ROWS):
        hashes[start : start + _ROWS] = _hash_words(
            words, offsets[start : start + _ROWS + 1].astype(np.int64)
        )
    return hashes


def _hash_words(words: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    starts, lengths = offsets[:-1], np.diff(offsets)
    hashes = np.zeros(len(starts), np.uint64)
    rows, place = np.flatnonzero(lengths), 0
    # The first words of all rows at once, then the second words; the few long rows are done one by one.
    while len(rows) > place // 8:
        left = lengths[rows] - place
        values = words[starts[rows] + place] & _LAST_WORD[np.minimum(left, 8) & 7]
        hashes[rows] += mix(values + left.view(np.uint64) * _ODD)
        rows, place = rows[left > 8], place + 8
    for row in rows:
        left = np.arange(lengths[row] - place, 0, -8)
        values = words[offsets[row + 1] - left] & _LAST_WORD[np.minimum(left, 8) & 7]
        hashes[row : row + 1] += mix(values + left.view(np.uint64) * _ODD).sum()
    return hashes


def digest(rows: pa.Table) -> np.ndarray:
    """A hash of all but time and id. An absent column equals an empty one."""
    total = np.zeros(len(rows), np.uint64)
    for number, name in enumerate(_CONTENT):
        if name in rows.column_names and (column := rows[name]).null_count < len(rows):
            if pa.types.is_floating(column.type):
                values = column.to_numpy() + 0.0
                hashes = np.where(np.isnan(values), np.uint64(0), ~values.view(np.uint64))
            else:
                hashes = hash_text(as_text(column) if is_list(column) else column)
            total += mix(hashes * np.uint64(2 * number + 1))
    return total


def with_time(digests: np.ndarray, time: np.ndarray) -> np.ndarray:
    return mix(digests + mix(time.view(np.uint64) * _ODD))


def repeats(keys: np.ndarray) -> np.ndarray:
    """For each key, how many earlier ones equal it."""
    counts = np.zeros(len(keys), np.int64)
    ordered = np.sort(keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated):
        rows = np.flatnonzero(flags(pc.is_in(pa.array(keys), pa.array(repeated))))
        rows = rows[np.argsort(keys[rows], kind="stable")]
        counts[rows] = np.arange(len(rows)) - np.searchsorted(keys[rows], keys[rows])
    return counts


def spell(keys: np.ndarray) -> pa.StringArray:
    """The ids of rows with these keys. Each starts with a letter, so no spreadsheet takes it for a number."""
    letters = np.empty(len(keys), [("first", "u1"), ("pairs", "u2", 6)])
    signed = keys.view(np.int64)
    letters["first"] = _LETTERS[signed >> 60 & 15]
    for pair in range(6):
        letters["pairs"][:, pair] = _PAIRS[signed >> 50 - 10 * pair & 1023]
    offsets = np.arange(0, LENGTH * len(keys) + 1, LENGTH, np.int32)
    ids = pa.StringArray.from_buffers(len(keys), pa.py_buffer(offsets), pa.py_buffer(letters.view(np.uint8)))
    return _numbered(ids, repeats(keys))


def renumber(ids: pa.StringArray) -> pa.StringArray:
    """Counts the repeats again, among made ids from several places."""
    stems = pc.binary_slice(ids.view(pa.binary()), 0, LENGTH).view(pa.string())
    return _numbered(stems, repeats(hash_text(stems)))


def _numbered(ids: pa.StringArray, earlier: np.ndarray) -> pa.StringArray:
    again = earlier > 0
    if not again.any():
        return ids
    numbered = pc.binary_join_element_wise(
        ids.filter(again), pa.array(earlier[again] + 1).cast("string"), "-"
    )
    return pc.replace_with_mask(ids, pa.array(again), numbered)
