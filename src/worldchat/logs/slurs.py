"""Finds slurs, also in disguise: the digest masks them, and `abuse` always flags them."""

import re
import unicodedata
from functools import cache
from pathlib import Path

# What players type for a letter to get a slur past a filter.
_DISGUISES = {"a": "4@аα", "b": "8", "c": "сk", "e": "3€е", "g": "96q", "i": "1!|lіy", "k": "к", "l": "1"}
_DISGUISES |= {
    "o": "0оο",
    "p": "р",
    "s": "5$z",
    "t": "7+",
    "и": "u",
    "о": "o0",
    "а": "a@",
    "р": "p",
    "е": "e",
}


def mask_slurs(text: str) -> str:
    # One plain letter for each, so that places in the two texts agree.
    plain = "".join(unicodedata.normalize("NFKD", letter)[0].lower()[0] for letter in text)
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
