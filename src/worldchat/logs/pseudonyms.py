"""Stable pseudonyms from a secret that stays in the user's home, outside the results and the project."""

import base64
import contextlib
import hashlib
import hmac
import os
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from worldchat.errors import WorldchatError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

FORGOTTEN = "[forgotten]"
_hide: Callable[[str], str] = str
_SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnpqrstvwxz" for vowel in "aeiou"]


def secret_file() -> Path:
    home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(os.environ.get("WORLDCHAT_SECRET_FILE") or Path(home, "worldchat", "secret"))


def private_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "worldchat")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def private_cache(results: Path) -> Path:
    """Where parsed logs, which hold real names, are kept instead of under pseudonymised results."""
    return private_folder() / hashlib.sha256(os.fsencode(results.resolve())).hexdigest()[:16]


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


def encrypt(plain: bytes) -> bytes:
    """For what a pseudonymised run must keep with its results but may hold names. Equal texts stay equal."""
    return base64.b64encode(_cipher().encrypt(plain, None))


def decrypt(data: bytes) -> bytes | None:
    """None if it was encrypted with another secret."""
    from cryptography.exceptions import InvalidTag

    with contextlib.suppress(InvalidTag, ValueError):
        return _cipher().decrypt(base64.b64decode(data), None)
    return None


def _cipher() -> "AESSIV":
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    return AESSIV(hashlib.sha512(b"files" + local_secret()).digest())


def hide_with(change: Callable[[str], str]) -> None:
    """A job or command that works on pseudonymised results calls this at its start."""
    global _hide
    _hide = change


def hide(text: str) -> str:
    """The user's own text, such as a landmark or a path, as it may stand in the results."""
    return _hide(text)


def pseudonym(name: str, secret: bytes) -> str:
    """One of 10^14 words that can be spoken, and that every tokeniser keeps whole."""
    number = int.from_bytes(hmac.digest(secret, name.encode(), "sha256"))
    return "".join(_SYLLABLES[number // 100**place % 100] for place in range(7)).capitalize()
