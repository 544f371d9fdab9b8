"""Stable pseudonyms from a secret that stays in the user's home, outside the results and the project."""

import hashlib
import hmac
import os
import re
import secrets
import tempfile
from collections.abc import Mapping
from pathlib import Path

from worldchat.errors import WorldchatError

_SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnpqrstvwxz" for vowel in "aeiou"]
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"
# In scripts without spaces a name may start at any character.
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+")
_INSIDE_WORD = re.compile(rf"(?<={_LETTER}){_LETTER}")
# Shorter names, in another letter case, are more likely words.
_ANY_CASE_FROM = 3


def secret_file() -> Path:
    home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(os.environ.get("WORLDCHAT_SECRET_FILE") or Path(home, "worldchat", "secret"))


def private_cache(results: Path) -> Path:
    """Where parsed logs, which hold real names, are kept instead of under pseudonymised results."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "worldchat")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder / hashlib.sha256(os.fsencode(results.resolve())).hexdigest()[:16]


def local_secret() -> bytes:
    """Made on first use, readable by its owner alone."""
    path = secret_file()
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as file:
                print(secrets.token_hex(32), file=file, flush=True)
                os.link(file.name, path)
    except FileExistsError:
        pass  # Another job was first.
    except OSError as error:
        raise WorldchatError(
            f"{path}: {error.strerror}. Set WORLDCHAT_SECRET_FILE to a private path for the pseudonyms' secret."
        ) from None
    if len(secret := path.read_bytes().strip()) < 16:
        raise WorldchatError(
            f"{path}: the secret is too short. Restore it, or delete it to get new pseudonyms."
        )
    return secret


def secret_mark() -> str:
    """Tells one secret from another without revealing it, so that a new one reruns the workflow."""
    return hmac.digest(local_secret(), b"\0", "sha256").hex()[:12]


def pseudonym(name: str, secret: bytes) -> str:
    """One of 10^14 words that can be spoken, and that every tokeniser keeps whole."""
    number = int.from_bytes(hmac.digest(secret, name.encode(), "sha256"))
    return "".join(_SYLLABLES[number // 100**place % 100] for place in range(7)).capitalize()


class Mentions:
    """Finds names as whole words in text, the longest first, and replaces them."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._by_first_word: dict[str, list[tuple[str, int, str]]] = {}
        for name in sorted(replacements, key=lambda name: (-len(name), name)):
            if word := _WORD.search(name):
                self._by_first_word.setdefault(word[0].lower(), []).append(
                    (name, word.start(), replacements[name])
                )

    def may_start_in(self, text: str) -> bool:
        return any(word.lower() in self._by_first_word for word in _WORD.findall(text))

    def replace(self, text: str, any_case: bool = True) -> str:
        kept, done = [], 0
        for word in _WORD.finditer(text):
            fits = []
            for name, lead, replacement in self._by_first_word.get(word[0].lower(), ()):
                start = word.start() - lead
                found = text[start : start + len(name)]
                loosely = any_case and len(name) >= _ANY_CASE_FROM and found.lower() == name.lower()
                if (
                    start >= done
                    and (found == name or loosely)
                    and not _INSIDE_WORD.match(text, start + len(name))
                ):
                    fits.append((len(name), found == name, start, replacement))
            if fits:
                length, _, start, replacement = max(fits)
                kept += [text[done:start], replacement]
                done = start + length
        return "".join(kept) + text[done:]
