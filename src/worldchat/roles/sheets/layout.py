"""A sheet's rows: one for each message, so that a conversation reads from top to bottom."""

import datetime
from collections.abc import Sequence
from typing import Any

from worldchat.roles.scheme import Scheme

COLUMNS = ("conversation", "drawn", "speaker", "text", "activity", "role", "hint", "time", "message")
RANDOM, PICKED = "random", "picked"
# A spreadsheet would round an id such as 1203948571039485710, or turn 3:15 into a time.
ID_PREFIX = "id:"
_LONGEST_TEXT = 2000


def sheet_rows(
    name: str, at_random: bool, messages: Sequence[dict[str, Any]], scheme: Scheme, basis: str
) -> list[dict[str, Any]]:
    """Each message has its id, time, speaker and text, and the guesses `activity` and `role`.

    A conversation that will score the model does not show its guesses, which would sway the labels.
    """
    rows: list[dict[str, Any]] = []
    met = set()
    for message in messages:
        asked = [] if message["speaker"] in met else ["role"] if rows else ["activity", "role"]
        met.add(message["speaker"])
        hint = f"Fill in the {' and the '.join(asked)}." if asked else ""
        if asked and not at_random:
            hint += f" Guess ({basis}): {', '.join(message[task] for task in asked)}."
        rows.append(
            {
                "conversation": name,
                "drawn": RANDOM if at_random else PICKED,
                "speaker": message["speaker"],
                "text": message["text"][:_LONGEST_TEXT],
                "hint": hint if rows else f"{hint} {_choices(scheme)}",
                "time": sheet_time(message["time"]),
                "message": ID_PREFIX + message["id"],
            }
        )
    return [*rows, {}]


def sheet_time(time: datetime.datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"


def _choices(scheme: Scheme) -> str:
    placed = {role for roles in scheme.taxonomy.values() for role in roles}
    kinds = [
        f"{name} ({', '.join(scheme.taxonomy[name])})" if scheme.taxonomy.get(name) else name
        for name in scheme.names["activity"]
    ]
    further = [role for role in scheme.names["role"] if role not in placed]
    return f"Choices: {'; '.join(kinds)}." + (f" Roles: {', '.join(further)}." if further else "")
