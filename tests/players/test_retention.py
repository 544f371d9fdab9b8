import numpy as np
import pyarrow as pa
from support.talk import arrays_of, say

from worldchat.players.retention import retention_table, with_answers
from worldchat.times import to_microseconds

ZONE = "America/New_York"


def test_newcomers_are_counted_by_local_month_and_what_is_too_early_to_tell_is_empty():
    visits = [
        ("2024-01-05 12:00", "2024-01-05 13:00", 1),
        ("2024-01-10 12:00", "2024-01-18 12:00", 2),
        ("2024-01-31 23:30", "2024-03-20 12:00", 9),
        ("2024-02-01 00:30", "2024-03-10 12:00", 3),
        ("2024-02-25 12:00", "2024-02-26 12:00", 2),
        ("2024-03-20 09:00", "2024-03-20 10:00", 1),
        ("2199-01-01 00:00", "2199-01-01 00:00", 1),
    ]
    players = [
        {"first_seen": to_microseconds(first, ZONE), "last_seen": to_microseconds(last, ZONE), "days": days}
        for first, last, days in visits
    ]
    logs = players[0]["first_seen"], players[2]["last_seen"]
    assert [
        [*row.values()] for row in retention_table(pa.Table.from_pylist(players), logs, ZONE).to_pylist()
    ] == [
        ["2024-01", 3, 2, 2, 1],
        ["2024-02", 2, 2, 1, None],
        ["2024-03", 1, None, None, None],
    ]


def test_an_answer_is_by_another_player_in_the_same_conversation_within_minutes():
    lines = [(0, "new", 0), (5, "new", 0), (9, "busy", 2), (30, "ann", 0), (700, "bo", 0), (701, "new", 0)]
    messages = arrays_of([say(second, speaker) for second, speaker, _ in lines])
    players = pa.table({"player": ["ann", "bo", "busy", "mute", "new"]})
    answers = with_answers(players, messages, np.array([line[2] for line in lines])).to_pydict()
    assert answers["answered_by"] == [None, "new", None, None, "ann"]
    assert answers["answered_after_s"] == [None, 1, None, None, 30]
