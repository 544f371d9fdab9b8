"""Ids made from a row's content, hashed in NumPy. Users' labels refer to them, so they must never change.

Anyone could test a guess at the speaker against such an id, so `pseudonymise` hashes it again under the secret.
"""

import hashlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, as_text, flags, is_list, text_buffers, whole, without_point
from worldchat.logs.pseudonyms import local_secret, secret_file

LENGTH = 13
MADE = r"^[a-p][a-z2-7]{12}(-\d+)?$"
_CONTENT = ("world", "speaker", "text", "x", "y", "channel", "recipient", "type", "name", "participants")
ODD = np.uint64(0x9E3779B97F4A7C15)
_LETTERS = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz234567", np.uint8)
_BLOCK = 32
_MASKS = (np.tri(_BLOCK + 1, _BLOCK, -1, np.uint8) * 255).view("<u8")
_WEIGHTS = np.array(
    [0xA0761D6478BD642F, 0xE7037ED1A0B428DB, 0x8EBC6AF09C88C6E3, 0x589965CC75374CC3], np.uint64
)
_KEYED = r"^z[a-p][a-z2-7]{12}$"


def mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, in place."""
    values ^= values >> np.uint64(30)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


_COLUMN_WEIGHTS = mix(np.arange(1, len(_CONTENT) + 1, dtype=np.uint64)) | np.uint64(1)


def hash_text(text: Column) -> np.ndarray:
    """The sum of the hashes of a value's blocks of 32 bytes. Null and empty give 0."""
    text = whole(text)
    data, offsets = text_buffers(text.fill_null("") if text.null_count else text)
    padded = np.concatenate([data, np.zeros(_BLOCK, np.uint8)])
    starts, lengths = offsets[:-1].astype(np.int64), np.diff(offsets).astype(np.int64)
    hashes = _hash_blocks(padded, starts, lengths)
    if len(long := np.flatnonzero(lengths > _BLOCK)):
        counts = (lengths[long] - 1) // _BLOCK
        firsts, owner = np.cumsum(counts) - counts, np.repeat(long, counts)
        places = (np.arange(len(owner)) - np.repeat(firsts - 1, counts)) * _BLOCK
        rest = _hash_blocks(padded, starts[owner] + places, lengths[owner] - places)
        hashes[long] += np.add.reduceat(rest, firsts)
    return hashes


def _hash_blocks(data: np.ndarray, starts: np.ndarray, left: np.ndarray) -> np.ndarray:
    """`left` counts the bytes to the value's end. Words past it add nothing, so short names need fewer."""
    width = min(int(left.max(initial=0)) + 7 & -8, _BLOCK) or 8
    blocks = np.ndarray(len(data) - _BLOCK + 1, f"V{width}", data, strides=(1,))
    words = blocks[starts].view("<u8").reshape(-1, width // 8)
    words &= _MASKS[:, : width // 8].take(left, axis=0, mode="clip")
    words *= ODD
    words ^= words >> np.uint64(32)
    total = left.view(np.uint64) * ODD
    for place in range(width // 8):
        total += words[:, place] * _WEIGHTS[place]
    return mix(total)


def digest(rows: pa.Table) -> np.ndarray:
    """A hash of all but time and id. An absent column equals an empty one."""
    total = np.zeros(len(rows), np.uint64)
    for number, name in enumerate(_CONTENT):
        if name in rows.column_names and (column := rows[name]).null_count < len(rows):
            if pa.types.is_floating(column.type):
                values = column.to_numpy() + 0.0
                hashes = mix(~values.view(np.uint64))
                hashes[np.isnan(values)] = 0
            else:
                hashes = hash_text(as_text(column) if is_list(column) else column)
            total += hashes * _COLUMN_WEIGHTS[number]
    return total


def with_time(digests: np.ndarray, time: np.ndarray) -> np.ndarray:
    return mix(digests + time.view(np.uint64) * ODD)


def row_keys(rows: pa.Table) -> np.ndarray:
    """What names a row within its file. It is the same before and after settling."""
    return with_time(rows["digest"].to_numpy(), rows["line"].to_numpy())


def spelt(keys: np.ndarray) -> pa.StringArray:
    """Each 64-bit number in letters."""
    # The first letter takes four bits and the others five. No digit comes first, so no spreadsheet sees a number.
    letters, bits = np.empty((len(keys), LENGTH), np.uint8), keys.view(np.int64)
    for place in range(LENGTH):
        letters[:, place] = _LETTERS.take(bits >> 60 - 5 * place & (31 if place else 15))
    offsets = np.arange(0, LENGTH * len(keys) + 1, LENGTH, dtype=np.int32)
    return pa.StringArray.from_buffers(len(keys), pa.py_buffer(offsets), pa.py_buffer(letters))


def repeats(keys: np.ndarray) -> np.ndarray:
    """For each key, how many earlier ones equal it."""
    counts, ordered = np.zeros(len(keys), np.int64), np.sort(keys)
    repeated = pa.array(ordered[1:][ordered[1:] == ordered[:-1]])
    rows = np.flatnonzero(flags(pc.is_in(pa.array(keys), repeated)))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    counts[rows] = np.arange(len(rows)) - np.searchsorted(keys[rows], keys[rows])
    return counts


def numbered(stems: np.ndarray, earlier: np.ndarray) -> pa.StringArray:
    """The second row with the same content and stamp gets `-2` after its id, and so on."""
    made, again = spelt(stems), earlier > 0
    suffixed = pc.binary_join_element_wise(
        made.filter(again), pa.array(earlier[again] + 1).cast("string"), "-"
    )
    return pc.replace_with_mask(made, pa.array(again), suffixed) if again.any() else made


def keyed(ids: Column, secret: bytes) -> pa.StringArray:
    """`z` and the 13 letters of a made id. Arrow has no keyed hash, so this costs a second for a million ids."""
    start, digests = hashlib.blake2s(key=hashlib.sha256(b"ids" + secret).digest(), digest_size=8), bytearray()
    for id_ in whole(ids).view(pa.binary()).to_pylist():
        own = start.copy()
        own.update(id_)
        digests += own.digest()
    return pc.binary_join_element_wise("z", spelt(np.frombuffer(digests, "<u8")), "")


def find_ids(wanted: pa.StringArray, parts: Iterable[Column]) -> np.ndarray:
    """The row of each of these distinct ids among those of the `parts`, or -1.

    Either side may have been keyed, and a spreadsheet may have made 12.0 of 12.
    """
    rows, start = np.full(len(wanted), -1), 0
    spellings, is_keyed = [wanted, without_point(wanted)], _any_keyed(wanted)
    for part in parts:
        pairs = [(spelling, part) for spelling in spellings]
        if (part_is_keyed := _any_keyed(part)) and len(spellings) == 2:
            spellings.append(keyed(wanted, local_secret()))
            pairs.append((spellings[-1], part))
        if is_keyed and not part_is_keyed:
            pairs.append((wanted, keyed(part, local_secret())))
        for own, known in reversed(pairs):
            # Looking the many up among the few takes no memory.
            hits = np.flatnonzero(pc.is_in(known, own).to_numpy(zero_copy_only=False))
            place = pc.index_in(own, whole(known.take(hits))).fill_null(-1).to_numpy()
            found = (place >= 0) & ((rows < 0) | (own is wanted and known is part))
            rows[found] = start + hits[place[found]]
        start += len(part)
    return rows


def _any_keyed(ids: Column) -> bool:
    """Without the secret, keyed ids are like any others."""
    suspects = ids.filter(pc.starts_with(ids, "z"))
    return bool(pc.any(pc.match_substring_regex(suspects, _KEYED)).as_py()) and secret_file().exists()
