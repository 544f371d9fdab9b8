import math
import random
import re

import numpy as np
import pyarrow as pa
import pytest
from support import shared
from support.talk import arrays_of, chat_of, letters, say

from worldchat.config.tasks import Conversations
from worldchat.conversations import paper
from worldchat.conversations.audience import could_read, could_read_rows, lines_of
from worldchat.conversations.labels import match_labels
from worldchat.conversations.paper import freshness_sweep, judge


def naive(lines, freshness):
    def readable(line, last):
        if last["recipient"]:
            return line["speaker"] in (last["speaker"], last["recipient"])
        if last["channel"] == "say":
            return (
                None in (line["x"], last["x"])
                or math.hypot(line["x"] - last["x"], line["y"] - last["y"]) <= 3
            )
        return last["channel"] in ("everyone", line["channel"])

    found = []
    for row, line in enumerate(lines):
        earlier = [other for other in range(row) if lines[other]["world"] == line["world"]]
        latest = {found[other]: other for other in earlier}
        fresh = [c for c, last in latest.items() if line["time"] - lines[last]["time"] <= freshness * 1e6]
        able = [c for c in fresh if readable(line, lines[latest[c]])]
        own = [found[other] for other in earlier if lines[other]["speaker"] == line["speaker"]][-1:]
        found.append(own[0] if own and own[0] in able else max(able, key=latest.get, default=row))
    return found


def random_lines(seed, count=150):
    draw, lines, time = random.Random(seed), [], 0
    for _ in range(count):
        time += draw.choice([0, 1, 5, 10, 20, 20, 70, 200])
        place = (draw.randint(-4, 4), draw.randint(0, 5)) if draw.random() < 0.9 else (None, None)
        channel = draw.choice(["say", "say", "say", "everyone", "guild", "trade", "tell"])
        recipient = draw.choice("abcdez") if channel == "tell" else None
        lines.append(
            say(
                time,
                draw.choice("abcde"),
                at=place,
                channel=channel,
                recipient=recipient,
                world=draw.choice("vw"),
            )
        )
    return lines


@pytest.mark.parametrize("seed", range(8))
def test_it_equals_a_plain_reading_of_the_rule_in_blocks_of_any_size(seed, monkeypatch):
    monkeypatch.setattr(paper, "_BLOCK", 7 + seed * 30)
    lines = random_lines(seed)
    assert paper.group_by_freshness(arrays_of(lines), 140_000_000, 3).tolist() == naive(lines, 140)


def test_freshness_and_radius_include_their_limits():
    assert letters([say(0, "a"), say(140, "b"), say(281, "a")], "paper") == "aab"
    assert letters([say(0, "a", at=(0, 0)), say(1, "b", at=(3, 0)), say(2, "c", at=(6, 1))], "paper") == "aab"


def test_a_listed_channel_has_its_own_reach_and_the_others_keep_theirs():
    lines = [
        say(0, "a", at=(0, 0), channel="Shout"),
        say(1, "b", at=(50, 0)),
        say(2, "c", at=(52, 0), channel="say"),
    ]
    assert letters(lines, "paper") == "abb"
    assert letters(lines, "paper", channels=[{"name": "shout", "reach": "world"}]) == "aaa"


def test_the_sweep_equals_grouping_the_whole_chat():
    lines = random_lines(0, 200)
    messages = arrays_of(lines)
    labelled = [*range(40, 70), *range(150, 170)]
    names = [lines[row]["world"] + str(row // 8) for row in labelled]
    labels = pa.table({"id": [f"m{row}" for row in labelled], "conversation": names, "split": ["train"] * 50})
    reference = match_labels(labels, None, [chat_of(lines)["id"]], messages, 0)
    sweep = freshness_sweep(messages, reference, Conversations())
    assert [row["freshness_s"] for row in sweep] == [10, *range(20, 181, 20)]
    for row in sweep[::3]:
        expected = judge(
            messages, reference, np.array(naive(lines, row["freshness_s"])), reference.on("train")
        )
        assert {name: row[name] for name in expected} == pytest.approx(expected)
        assert row["error"] == pytest.approx((expected["p_miss"] + expected["p_false_alarm"]) / 2)


@pytest.mark.parametrize("model", ["paper", "best"])
def test_the_papers_lesson_is_one_conversation_without_belanya(model):
    text = shared("papers/eickhoff-lavrenko-roles.txt").read_text()
    stamped = re.findall(
        r"^ ?01:(\d\d):(\d\d) (\d+),(\d+) (\S+) (says|tells everyone) (.*)$", text, re.MULTILINE
    )
    example, lesson = stamped[:23], stamped[23:]
    lines = [
        say(
            60 * int(m) + int(s),
            who,
            words,
            (int(x), int(y)),
            channel="say" if verb == "says" else "everyone",
        )
        for m, s, x, y, who, verb, words in example
    ]
    found = letters(lines, model)
    taught = {found[example.index(line)] for line in lesson}
    assert (len(lesson), len(taught)) == (8, 1)
    assert taught.isdisjoint(found[row] for row, line in enumerate(lines) if line["speaker"] == "Belanya")


@pytest.mark.parametrize("model", ["paper", "best"])
def test_a_lesson_on_the_move_is_not_broken_by_a_distant_shout(model):
    lines = [
        say(0, "Oru", "time to fish", (10, 10)),
        say(11, "wren_7", "can i come", (11, 10)),
        say(15, "Sable", "who took my cart?", (40, 31)),
        say(24, "Oru", "sure, bring worms", (13, 9)),
        say(27, "Sable", "it was by the mill", (41, 33), channel="everyone"),
        say(30, "Oru", "cast where it ripples", (13, 9)),
        say(33, "wren_7", "?", (13, 9)),
        say(44, "Oru", "they bite twice as often there", (13, 9)),
        say(51, "wren_7", "ah", (13, 9)),
        say(53, "Sable", "ugh", (39, 31)),
        say(56, "wren_7", "neat", (13, 9)),
    ]
    found = letters(lines, model)
    assert [row for row, letter in enumerate(found) if letter == "a"] == [0, 1, 3, 5, 6, 7, 8, 10]


def test_reach_is_judged_alike_for_one_pair_and_for_many():
    draw = random.Random(0)
    places = [(None, None), (0, 0), (3, 0), (3, 1)]
    lines = [
        say(
            time,
            draw.choice("abc"),
            at=draw.choice(places),
            channel=draw.choice(["say", "everyone", "x", "y"]),
        )
        | {"recipient": draw.choice([None, None, "a", "z"])}
        for time in range(60)
    ]
    messages, every = arrays_of(lines), np.arange(60)
    tuples = lines_of(messages, every)
    expected = [[could_read(reader, earlier, 3) for earlier in tuples] for reader in tuples]
    assert could_read_rows(messages, every[:, None], every, 3).tolist() == expected
