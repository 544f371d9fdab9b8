import datetime
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from support.talk import arrays_of, say

from worldchat.conversations import blocks
from worldchat.corpus.messages import usual_range
from worldchat.logs.schema import EVENTS
from worldchat.players import attendance
from worldchat.players.attendance import TimeTogether, companion_table, player_table
from worldchat.players.sessions import Sightings, Stays, find_sessions

MINUTE, DAY = 60_000_000, 1440


def sessions_of(said=(), events=()):
    """Times are minutes. `said` has time, player and maybe world; `events` has time, type and player."""
    messages = arrays_of(
        [say(60 * time, who, world=next(iter(world), None)) for time, who, *world in sorted(said)]
    )
    rows = [{"time": time * MINUTE, "type": kind, "participants": [who]} for time, kind, who in events]
    seen = Sightings([pa.Table.from_pylist(rows, EVENTS)], messages)
    return list(find_sessions(messages, seen)), seen.players


def spans(said=(), events=()):
    batches, names = sessions_of(said, events)
    return sorted(
        (names[who], start / MINUTE, end / MINUTE, bool(estimated), count)
        for own in batches
        for who, start, end, estimated, count in zip(
            own.player, own.start, own.end, own.estimated, own.messages, strict=True
        )
    )


@pytest.mark.parametrize("at_once", [2, 1000])
def test_joins_and_leaves_give_sessions_and_chat_stands_in_for_them(at_once, monkeypatch):
    monkeypatch.setattr(blocks, "_SPEAKERS_ROWS", at_once)
    events = [(0, "join", "ann"), (5, "Join", "mute"), (65, "leave", "mute"), (200, "leave", "ann")]
    said = [(0, "ann"), (150, "ann"), (200, "ann"), (10, "bo"), (39, "bo"), (70, "bo")]
    assert spans(said, events) == [
        ("ann", 0, 200, False, 3),
        ("bo", 10, 39, True, 2),
        ("bo", 70, 71, True, 1),
        ("mute", 5, 65, False, 0),
    ]


def test_a_lost_leave_a_second_leave_a_reconnect_and_a_ban():
    events = [(0, "join", "ann"), (90, "death", "ann"), (DAY, "join", "ann"), (DAY + 5, "leave", "ann")]
    events += [(DAY + 5, "join", "ann"), (DAY + 9, "leave", "ann"), (DAY + 10, "leave", "ann")]
    events += [(2 * DAY, "ban", "ann"), (3 * DAY, "join", "ann"), (30 * DAY, "leave", "ann")]
    assert spans([(20, "ann")], events) == [
        ("ann", 0, 90, True, 1),
        ("ann", DAY, DAY + 9, False, 0),
        ("ann", 3 * DAY, 3 * DAY + 1, True, 0),
    ]
    assert spans() == []


def test_a_session_is_cut_into_stays_where_the_world_changes():
    [found], _ = sessions_of(
        [(0, "ann", "a"), (5, "ann", "a"), (9, "ann", "b"), (20, "ann", "b"), (99, "ann", "b")]
    )
    assert (found.stays.start // MINUTE).tolist() == [0, 9, 99]
    assert (found.stays.end // MINUTE).tolist() == [9, 20, 100]
    assert found.room.tolist() == [0, 1]


def test_who_is_new_fading_or_gone():
    days = {
        "steady": range(61),
        "new": range(55, 61),
        "fading": [*range(46), 58],
        "gone": range(9),
        "once": [30],
    }
    said = [(day * DAY + minute, who) for who, own in days.items() for day in own for minute in (0, 30)]
    [found], names = sessions_of(said)
    rows = {
        row["player"]: row for row in player_table(found, names, (0, 61 * DAY * MINUTE), "UTC").to_pylist()
    }
    assert {who: row["trend"] for who, row in rows.items() if row["trend"]} == {
        n: n for n in ("new", "fading", "gone")
    }
    assert [rows["new"][name] for name in ("sessions", "hours", "messages", "days", "estimated")] == [
        6,
        3,
        12,
        6,
        True,
    ]
    assert rows["once"]["last_seen"] == datetime.datetime(1970, 1, 31, 0, 30, tzinfo=datetime.UTC)


@pytest.mark.parametrize("stray", [-54 * 365, 175 * 365])
def test_a_stray_stamp_makes_nobody_new_or_gone(stray):
    said = [(day * DAY, who) for day in range(20_000, 20_040) for who in ("ann", "bo")]
    said.append(((20_000 + stray) * DAY, "ann"))
    [found], names = sessions_of(said)
    logs = usual_range(np.sort([time * MINUTE for time, _ in said]))
    ann, bo = player_table(found, names, logs, "UTC").to_pylist()
    assert logs == (20_000 * DAY * MINUTE, 20_039 * DAY * MINUTE) and ann["trend"] is bo["trend"] is None
    assert (ann["first_seen"], ann["last_seen"], ann["days"]) == (bo["first_seen"], bo["last_seen"], 40)


def test_a_server_that_woke_up_after_years_has_no_strays():
    days = np.array([*range(100), *range(1000, 1008)]) * DAY * MINUTE
    assert usual_range(days, days[:0]) == (days[0], days[-1])


def test_hours_together_equal_a_count_over_all_pairs(monkeypatch):
    monkeypatch.setattr(attendance, "_PAIRS_AT_ONCE", 16)
    draw = random.Random(0)
    stays = [
        (draw.randrange(8), draw.randrange(2), start := draw.randrange(99), start + draw.randrange(30))
        for _ in range(60)
    ]
    expected = Counter()
    for (one, room, *own), (other, other_room, *theirs) in combinations(stays, 2):
        if (
            one != other
            and room == other_room
            and (time := min(own[1], theirs[1]) - max(own[0], theirs[0])) > 0
        ):
            expected.update({(str(one), str(other)): time / 60, (str(other), str(one)): time / 60})
    overlaps = TimeTogether(Stays(*(np.array(stays) * [1, 1, MINUTE, MINUTE]).T))
    rows = companion_table([overlaps], [*"01234567"], np.full(8, 100.0)).to_pylist()
    assert {(row["player"], row["companion"]): row["hours"] for row in rows} == pytest.approx(expected)
