"""How a run of text between spaces becomes words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from worldchat.own_code import blaming, is_own, load_own
from worldchat.wording import UNSPACED


class _WithoutPunctuation(dict[int, int | None]):
    """A table for str.translate that looks each character up when it first meets it."""

    def __missing__(self, code: int) -> int | None:
        self[code] = None if unicodedata.category(chr(code))[0] in "PS" else code
        return self[code]


_WITHOUT_PUNCTUATION = _WithoutPunctuation()
_MOST_SPELLINGS = 20_000


def words(text: str) -> list[str]:
    """Lower case, without the Unicode categories P and S."""
    text = text.lower()
    return [text] if text.isalpha() else text.translate(_WITHOUT_PUNCTUATION).split()


def ascii_words(text: str) -> list[str]:
    """The paper's: other characters than ASCII are dropped first."""
    return words(text.encode("ascii", "ignore").decode())


@cache
def _chat_parts() -> re.Pattern[str]:
    return re.compile(
        r"(?P<link>(?:https?://|www\.)\S+)"
        r"|(?P<face>(?:>?[:;=]['^-]?(?:[()\[\]]+|[dpo3/\\|*]+(?!\w))|</?3+(?!\d)|\^[_.-]*\^|-[_.]+-"
        r"|(?<!\w)(?:[o0t>;][_.]+[o0t<;](?<!\d\.\d)|\\o/|o/)(?!\w)))"
        r"|(?P<mark>[?!]|[\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001f3fa\U0001f400-\U0001faff])"
        r"|(?P<number>(?<!\w)\d+(?:[.,:]\d+)*(?!\d))"
        rf"|(?P<unspaced>[{UNSPACED}]+)"
    )


def chat(text: str) -> list[str]:
    """Keeps emoticons, emoji, ? and !, shortens nooooo, classes numbers and links, pairs unspaced scripts."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\ufe0f", "").replace("\u200d", "")
    text = re.sub(r"([^\dw])\1{2,}|(w)\2{2,}(?!\.)", r"\1\1\2\2", text)
    found: list[str] = []
    end = 0
    for part in _chat_parts().finditer(text):
        found += _chat_words(text[end : part.start()])
        end = part.end()
        if part.lastgroup == "unspaced":
            found += [part[0][i : i + 2] for i in range(max(1, len(part[0]) - 1))]
        elif part.lastgroup in ("link", "number"):
            found.append(f"<{part.lastgroup}>")
        elif found[-1:] != [part[0]]:
            found.append(part[0])
    return found + _chat_words(text[end:])


def _chat_words(text: str) -> list[str]:
    return words(re.sub(r"[,;/]|\.\.", " ", text))


TOKENISERS: dict[str, Callable[[str], list[str]]] = {"words": words, "ascii": ascii_words, "chat": chat}


def spellings(texts: Iterable[str]) -> dict[str, str]:
    """How these texts most often spell each token, such as :D for d and don't for dont."""
    runs = Counter(run for text in texts for run in text.split())
    typed: Counter[str] = Counter()
    for run, count in runs.most_common(_MOST_SPELLINGS):
        typed[re.sub(r'^[("*]*(\w.*?)[.,!?;)"*]*$', r"\1", run)] += count
    tokens = ((split(run), run) for run, _ in reversed(typed.most_common()) for split in (words, chat))
    return {found[0]: run for found, run in tokens if len(found) == 1 and not found[0].startswith("<")}


def tokeniser_named(name: str) -> Callable[[str], list[str]]:
    """One of ours, or the user's own function."""
    if not is_own(name):
        return TOKENISERS[name]
    function = load_own(name)

    def tokens(text: str) -> list[str]:
        with blaming(name):
            given = function(text)
            found = list(given)
            if isinstance(given, str) or not all(isinstance(token, str) for token in found):
                raise TypeError("a tokeniser should return a list of strings")
        # A vocabulary is stored one word a line.
        return [token.replace("\n", " ") for token in found if token]

    return tokens
