"""Ids under `pseudonymise`, and finding rows by an id from before or after a switch.

A made id is a plain hash of the row as logged, so anyone could test a guess at its speaker. A keyed one is a hash
of that id under the secret.
"""

import hashlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import Column, whole, without_point
from worldchat.logs.parse.ids import spelt
from worldchat.logs.pseudonyms import local_secret, secret_file

_KEYED = r"^z[a-p][a-z2-7]{12}$"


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
