import math
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from support.worlds import SECOND, encoded, random_world

from worldchat import event_profiles
from worldchat.corpus.tokenisers import words as split
from worldchat.event_profiles import profile_events
from worldchat.logs.schema import EVENTS

HOUR = 3600 * SECOND


def profiles(chat, happened, window=60, timezone="UTC"):
    messages, events = encoded(sorted(chat, key=lambda row: row["time"]), happened)
    table = pa.Table.from_pylist(happened, EVENTS)
    return profile_events(table, events, messages, messages.words["words"], window * SECOND, timezone)


def test_times_players_and_names_by_hand():
    happened = [
        {"time": 20 * HOUR, "type": "join", "participants": []},
        {"time": 20 * HOUR, "type": "death", "name": "lava", "participants": ["mute"]},
        {"time": 21 * HOUR, "type": "death", "name": "fall", "participants": ["mute", "ann"]},
        {"time": 45 * HOUR, "type": "death", "name": "lava", "participants": ["mute"]},
    ]
    found = profiles([{"time": 0, "speaker": "ann", "text": "hi"}], happened, timezone="Asia/Tokyo")
    assert [tuple(row.values()) for row in found["types"]] == [("death", 3, 2, 4 / 3), ("join", 1, 0, 0)]
    assert [(row["player"], row["events"]) for row in found["players"]] == [("mute", 3), ("ann", 1)]
    assert [(row["name"], row["events"]) for row in found["names"]] == [("lava", 2), ("fall", 1)]
    # The epoch was a Thursday, and Tokyo is nine hours ahead.
    busy = {
        (t["unit"], t["value"]): t["events"] for t in found["times"] if t["type"] == "death" and t["events"]
    }
    assert busy == {("hour", 5): 1, ("hour", 6): 2, ("weekday", 4): 2, ("weekday", 5): 1}


def test_words_are_told_apart_by_side_and_by_speaker():
    happened = [{"time": n * HOUR, "type": "death", "participants": ["ann"]} for n in range(12)]
    lines = [(-30, "ann", "help help ok"), (20, "ann", "oops ok"), (-9, "bo", "run"), (9, "bo", "rip")]
    chat = [
        {"time": event["time"] + offset * SECOND, "speaker": speaker, "text": text}
        for event in happened
        for offset, speaker, text in [*lines, (61, "ann", "later")]
    ]
    found = profiles(chat, happened)["words"]
    assert [(row["speakers"], row["side"], row["word"], row["before"], row["after"]) for row in found] == [
        ("participants", "before", "help", 12, 0),
        ("participants", "after", "oops", 0, 12),
        ("others", "before", "run", 12, 0),
        ("others", "after", "rip", 0, 12),
    ]
    assert found[0]["g"] == pytest.approx(2 * 12 * math.log(2))


def test_chat_that_ignores_the_events_has_next_to_no_such_words():
    draw = random.Random(0)
    chat = [
        {"time": n * 7 * SECOND, "speaker": draw.choice("abc"), "text": f"w{draw.randrange(150)}"}
        for n in range(9000)
    ]
    happened = [{"time": n * 211 * SECOND, "type": "death", "participants": ["a"]} for n in range(300)]
    assert len(profiles(chat, happened)["words"]) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_counts_equal_a_naive_search_for_the_nearest_event(monkeypatch, seed):
    chat, happened = random_world(seed)
    window, expected = 90 * SECOND, {"participants": set(), "others": set()}
    for line in chat:
        near = [
            e for e in happened if e["world"] == line["world"] and abs(e["time"] - line["time"]) <= window
        ]
        own = [event for event in near if line["speaker"] in event["participants"]]
        if near:
            event = min(own or near, key=lambda e: (abs(e["time"] - line["time"]), e["time"] < line["time"]))
            marks = {(word, line["time"] > event["time"], event["time"]) for word in split(line["text"])}
            expected["participants" if own else "others"] |= {(*mark, line["world"]) for mark in marks}
    # Which of two events of one instant gets a message is open, so such twins are left out of the comparison.
    twins = len(happened) - len({(event["time"], event["world"]) for event in happened})

    counted = []
    monkeypatch.setattr(event_profiles, "_significant", lambda counts, _: counted.append(counts) or [])
    messages, events = encoded(chat, happened)
    event_profiles.before_and_after(events, messages, messages.words["words"], window)
    vocabulary = messages.words["words"].vocabulary.words
    for counts, marks in zip(counted, expected.values(), strict=True):
        naive = Counter((word, after) for word, after, *_ in marks)
        surplus = counts - np.array([[naive[word, False], naive[word, True]] for word in vocabulary])
        assert surplus.min() == 0 and surplus.max() <= twins
