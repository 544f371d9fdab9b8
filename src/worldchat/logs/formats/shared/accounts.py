"""One name for each account, in formats where names change or repeat."""

import hashlib
from collections.abc import Iterable


def account_key(account: str) -> str:
    """What stands for an account in the cache, which holds no account's id."""
    return hashlib.blake2b(account.encode(), digest_size=8).hexdigest()


def name_accounts(sightings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The name of each account, from pairs of account and name in time order.

    An account keeps its first name, so that adding later logs renames nobody. Where that name is taken,
    it becomes `Mira (2)`.
    """
    names: dict[str, str] = {}
    copies: dict[str, int] = {}
    for account, first in sightings:
        if account not in names:
            name = first = first.strip() or "unnamed"
            while name in copies:
                copies[first] += 1
                name = f"{first} ({copies[first]})"
            names[account], copies[name] = name, 1
    return names
