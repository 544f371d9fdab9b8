"""What must not be shown: secrets in a log's raw lines, what players give away in chat, and slurs.

Players give away contact details, and passwords that they type without the command's slash.
"""

import re
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import yaml

from worldchat.logs.cells import flags, map_rows

_RULES = yaml.load(Path(__file__).with_name("contacts.yaml").read_bytes(), yaml.CSafeLoader)
MAY_GIVE_AWAY = "".join(_RULES["worth_a_look"])
_TERMS = {name: "".join(pieces) for name, pieces in _RULES["terms"].items()}
_COMPILED = [
    (re.compile(re.sub(r"\{([a-z_]+)\}", lambda term: _TERMS[term[1]], "".join(pieces)), re.IGNORECASE), mask)
    for mask, patterns in _RULES["masks"].items()
    for pieces in patterns
]
_WORTH_A_LOOK = re.compile(MAY_GIVE_AWAY)
# What players type for a letter to get a slur past a filter.
_DISGUISES = {"a": "4@аα", "b": "8", "c": "сk", "e": "3€е", "g": "96q", "i": "1!|lіy", "k": "к", "l": "1"}
_DISGUISES |= {"o": "0оο", "p": "р", "s": "5$z", "t": "7+"}
_DISGUISES |= {"и": "u", "о": "o0", "а": "a@", "р": "p", "е": "e"}
_LONGEST = 300
_HEX = "[0-9a-fA-F]"
_SECRETS = {
    r"""((?:^|[\s:,;|"'>\]])/[A-Za-z][\w:-]*)\s(?s:.*)""": r"\1 [arguments]",
    r"""(?i)(\b(?:rcon|password|passwd|token|command)\w*[\s:="'])(?s:.*)""": r"\1[arguments]",
    r"(?:\d{1,3}\.){3}\d{1,3}(?::\d+)?": "[address]",
    rf"(?:{_HEX}{{1,4}}:){{7}}{_HEX}{{1,4}}|(?:{_HEX}{{1,4}}:)*{_HEX}{{0,4}}::{_HEX}[0-9a-fA-F:]*": "[address]",
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+": "[address]",
    r"STEAM_\d:\d:\d+|\[?\bU:\d:\d+\]?|\bid=[\w+/=-]{20,}": "[account]",
    r"(^|[^\d.]|\D\.)\d{16,}": r"\1[account]",
    rf"{_HEX}{{8}}-?(?:{_HEX}{{4}}-?){{3}}{_HEX}{{12}}": "[account]",
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f]": " ",
}


def redact(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Takes addresses, account ids and the arguments of commands out of lines that the user is to see.

    Also shortens them, and blanks the control characters that would steer a terminal.
    """
    for pattern, replacement in _SECRETS.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.utf8_slice_codeunits(text, 0, _LONGEST)


def mask_contacts(text: str) -> str:
    """Coordinates, prices, versions, dates and times stay as they are."""
    for pattern, mask in _COMPILED if _WORTH_A_LOOK.search(text) else ():
        for found in reversed(list(pattern.finditer(text))):
            text = text[: found.start("it")] + mask + text[found.end("it") :]
    return text


def without_contacts(texts: pa.StringArray) -> pa.StringArray:
    return map_rows(texts, flags(pc.match_substring_regex(texts, MAY_GIVE_AWAY)), mask_contacts)


def gives_away(texts: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.not_equal(texts, without_contacts(texts.combine_chunks())).fill_null(False))


def mask_slurs(text: str) -> str:
    """Also those in disguise. The report and the digest mask them, and `abuse` always flags them."""
    # One plain letter for each, so that places in the two texts agree.
    letters = (unicodedata.normalize("NFKD", letter)[0].lower()[0] for letter in text)
    plain = text.lower() if text.isascii() else "".join(letters)
    for found in reversed(list(_slurs().finditer(plain))):
        # Numbers, stars and "Niger" disguise nothing.
        if 2 * sum(map(str.isalpha, found[0])) >= len(re.sub(r"[\s._-]", "", found[0])):
            text = text[: found.start()] + "[slur]" + text[found.end() :]
    return text


@cache
def _slurs() -> re.Pattern[str]:
    patterns = []
    for line in re.findall(
        r"^[^#\n]+", Path(__file__).with_name("slurs.txt").read_text("utf-8"), re.MULTILINE
    ):
        letters = [f"[{re.escape(c + _DISGUISES.get(c, ''))}]" for c in line.strip("*")]
        starred = [letters[0], *(f"[*#{letter[1:]}" for letter in letters[1:-1]), letters[-1]]
        spellings = [r"{1,9}\u200b?".join(starred) + "+(?:[sz]|(?<=[hx])es)?", r"[\s._-]{1,2}".join(letters)]
        start, end = "" if line[0] == "*" else r"(?<![^\W\d_])", "" if line[-1] == "*" else r"(?![^\W\d_])"
        patterns.append(f"{start}(?:{'|'.join(spellings)}){end}")
    return re.compile(f"(?<!\\bs)(?!woop)(?:{'|'.join(patterns)})")
