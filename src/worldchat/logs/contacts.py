"""Masks what players give away in chat: contact details, and passwords typed without their command's slash."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import yaml

_RULES = yaml.load(Path(__file__).with_name("contacts.yaml").read_bytes(), yaml.CSafeLoader)
MAY_GIVE_AWAY = "".join(_RULES["worth_a_look"])
_TERMS = {name: "".join(pieces) for name, pieces in _RULES["terms"].items()}
_COMPILED = [
    (re.compile(re.sub(r"\{([a-z_]+)\}", lambda term: _TERMS[term[1]], "".join(pieces)), re.IGNORECASE), mask)
    for mask, patterns in _RULES["masks"].items()
    for pieces in patterns
]
_WORTH_A_LOOK = re.compile(MAY_GIVE_AWAY)


def mask_contacts(text: str) -> str:
    """Coordinates, prices, versions, dates and times stay as they are."""
    for pattern, mask in _COMPILED if _WORTH_A_LOOK.search(text) else ():
        for found in reversed(list(pattern.finditer(text))):
            text = text[: found.start("it")] + mask + text[found.end("it") :]
    return text


def without_contacts(texts: pa.StringArray) -> pa.StringArray:
    suspect = pc.match_substring_regex(texts, MAY_GIVE_AWAY).fill_null(False)
    masked = [mask_contacts(text) for text in texts.filter(suspect).to_pylist()]
    return pc.replace_with_mask(texts, suspect, pa.array(masked, texts.type))


def gives_away(texts: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.not_equal(texts, without_contacts(texts.combine_chunks())).fill_null(False))
