"""Whether newcomers stay, and who answers their first line."""

import numpy as np
import pyarrow as pa

from worldchat.corpus.messages import Messages
from worldchat.results.tables import grouped, rows_of
from worldchat.times import MICROSECONDS, microseconds, to_text

_COUNTS = ("newcomers", "returned", "active_after_7d", "active_after_30d")
_LATEST_ANSWER = microseconds("10min")


def with_answers(players: pa.Table, messages: Messages, conversation: np.ndarray) -> pa.Table:
    """Adds who next spoke in the conversation of each player's first line, within minutes, and how soon."""
    notice, first = messages.extra["notice"], np.full(len(messages.speakers), len(messages))
    for stretch in messages.stretches():
        rows = stretch.start + np.flatnonzero(~notice[stretch])
        np.minimum.at(first, messages.speaker[rows], rows)
    names, answers = messages.speakers, {}
    for player in np.flatnonzero(first < len(messages)).tolist():
        row, time = first[player], messages.time[first[player]]
        then = slice(row, np.searchsorted(messages.time, time + _LATEST_ANSWER, "right"))
        others = (messages.speaker[then] != player) & ~notice[then]
        for reply in row + np.flatnonzero(others & (conversation[then] == conversation[row]))[:1]:
            wait = (messages.time[reply] - time) / MICROSECONDS
            answers[names[player]] = names[messages.speaker[reply]], wait
    found = [answers.get(name, (None, None)) for name in players["player"].to_pylist()]
    players = players.append_column("answered_by", pa.array([by for by, _ in found], "string"))
    return players.append_column("answered_after_s", pa.array([wait for _, wait in found], "double"))


def retention_table(players: pa.Table, logs: tuple[int, int], timezone: str) -> pa.Table:
    """How many of each month's newcomers came back. `logs` is the first and the last moment, without strays.

    A count is empty while the logs end too soon to tell of one of them.
    """
    rows = [row for row in rows_of(players) if logs[0] <= row["first_seen"] <= logs[1]]
    for row in rows:
        day = to_text(row["first_seen"], timezone)[:10]
        row |= {"month": day[:7], "newcomers": True}
        row["returned"] = row["days"] > 1 or (False if day < to_text(logs[1], timezone)[:10] else None)
        for span in ("7d", "30d"):
            then = row["first_seen"] + microseconds(span)
            row[f"active_after_{span}"] = row["last_seen"] >= then if then <= logs[1] else None
    months = dict(sorted(grouped(rows, "month").items()))
    table = pa.table({"month": pa.array([*months], "string")})
    for column in _COUNTS:
        stayed = ([row[column] for row in newcomers] for newcomers in months.values())
        table = table.append_column(
            column, pa.array([None if None in one else sum(one) for one in stayed], "int64")
        )
    return table
