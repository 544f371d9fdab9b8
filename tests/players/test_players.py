import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats
from support.talk import arrays_of, messages_of, say, simulated

from worldchat.config.tasks import Conversations, Players
from worldchat.conversations import blocks
from worldchat.conversations.rules import group_by_rules
from worldchat.measures.chance import benjamini_hochberg
from worldchat.players import bots
from worldchat.players.bots import Habits
from worldchat.players.profiles import PARTS, Participations, Profiles, participations
from worldchat.players.yellow_pages import directory, friends, rank_players, telling_rows, yellow_pages

ROLES = ["teacher", "learner", "seller", "other"]
PAIRS = [["teacher", "learner"]]


def lists_of(messages, found, role, roles=ROLES):
    profile = Profiles(participations(messages, found, role), messages.speakers, roles)
    return yellow_pages(profile, Habits.of(messages), PAIRS, Players())


def taking(conversation, player, role, seconds):
    return Participations(conversation, player, role, seconds, np.zeros(len(player), np.int64))


def pages_of(**options):
    """The lists of a simulated world, from the rules' conversations and each message's true role."""
    world, chat = simulated(**options)
    messages = messages_of(chat, Conversations())
    roles, role = np.unique(np.asarray(world.truth["messages"]["role"]), return_inverse=True)
    pages = lists_of(messages, group_by_rules(messages, 3), role, roles.tolist())
    planted = {row["player"]: row["planted"] for row in world.truth["players"].to_pylist() if row["planted"]}
    return {name: page.table.to_pylist() for name, page in pages.items()}, planted


def random_parts(seed, players=30, count=600):
    draw = np.random.default_rng(seed)
    conversation, player = np.divmod(np.unique(draw.integers(0, 300 * players, count)), players)
    return taking(conversation, player, draw.integers(0, 4, len(player)), draw.uniform(30, 300, len(player)))


def names(count):
    return [f"p{number}" for number in range(count)]


def test_planted_specialists_and_bots_are_found():
    pages, planted = pages_of(days=120, players=60)
    listed = {
        (row["player"], row["role"]) for row in pages["directory"] if planted.get(row["player"]) != "bot"
    }
    specialists = {(player, kind) for player, kind in planted.items() if kind != "bot"}
    assert {
        (player, role) for player, role in listed if role in ("teacher", "seller", "leader")
    } == specialists
    assert {row["player"] for row in pages["bots"]} == {
        player for player, kind in planted.items() if kind == "bot"
    }
    assert all(
        "pauses" in row["reasons"] and "messages are the same" in row["reasons"] for row in pages["bots"]
    )


def test_a_world_without_any_lists_next_to_none():
    pages, planted = pages_of(days=120, players=60, specialists=0, bots=0)
    assert not planted
    assert len(pages["directory"]) <= 1
    assert pages["bots"] == []
    assert sum(row["kind"] == "similar" for row in pages["friends"]) == 60 * 3


def test_a_profile_is_time_in_conversations_without_other_and_without_notices(monkeypatch):
    monkeypatch.setattr(blocks, "_STRETCH", 2)
    lines = [say(0, "ann"), say(5, "bo"), say(90, "ann"), say(200, "ann"), say(300, "ann"), say(999, "ann")]
    messages = arrays_of([*lines, say(1000, "bo", channel="system")])
    parts = participations(messages, np.array([0, 0, 0, 3, 4, 4, 6]), np.array([0, 1, 0, 2, 3, 3, 2]))
    profile = Profiles(parts, messages.speakers, ROLES)
    assert profile.shares.tolist() == [[0.75, 0, 0.25, 0], [0, 1, 0, 0]]
    assert profile.average.tolist() == [0.375, 0.5, 0.125, 0]
    assert profile.effective == pytest.approx([120**2 / (90**2 + 30**2), 1])


def test_with_equally_long_conversations_the_test_is_the_binomial_one():
    role = np.concatenate([[0] * 18 + [1] * 2, *[[0] * 2 + [1] * 9 + [2] * 9] * 11])
    parts = taking(np.arange(240), np.repeat(np.arange(12), 20), role, np.full(240, 30.0))
    (row,) = directory(Profiles([parts], names(12), ROLES), np.arange(12), 0.05).to_pylist()
    expected = stats.binomtest(18, 20, 40 / 240, alternative="greater").pvalue
    assert (row["player"], row["role"], row["conversations"], row["of_conversations"]) == (
        "p0",
        "teacher",
        18,
        20,
    )
    assert row["p_value"] == pytest.approx(expected, rel=1e-6, abs=0)
    assert row["q_value"] < 0.001
    assert row["example"] == 0


def test_the_adjustment_equals_scipys():
    p_values = np.random.default_rng(0).random(200).round(2) ** 3
    assert benjamini_hochberg(p_values) == pytest.approx(stats.false_discovery_control(p_values))


def test_roles_dealt_at_random_are_rarely_listed():
    every = [random_parts(seed) for seed in range(60)]
    lists = [directory(Profiles([parts], names(30), ROLES), np.arange(30), 0.05) for parts in every]
    assert sum(len(table) > 0 for table in lists) <= 3


@pytest.mark.parametrize("seed", range(3))
def test_friends_equal_a_plain_search(seed):
    parts = random_parts(seed)
    profile = Profiles([parts], names(30), ROLES)
    rows = friends(profile, np.arange(2, 30), PAIRS, 2).to_pylist()
    assert len(rows) == 28 * 2 * 2

    def partners(player):
        return set(parts.player[np.isin(parts.conversation, parts.conversation[parts.player == player])]) - {
            player
        }

    for position, row in enumerate(rows):
        player, friend = int(row["player"][1:]), int(row["friend"][1:])
        wanted = profile.shares[player][[0, 1, 2, 3] if row["kind"] == "similar" else [1, 0, 2, 3]]
        distances = np.linalg.norm(profile.shares - wanted, axis=1)
        nearest = sorted(distances[other] for other in range(2, 30) if other != player)
        assert row["distance"] == pytest.approx(nearest[position % 2]) == distances[friend]
        assert row["shared_partners"] == len(partners(player) & partners(friend))
        assert row["have_talked"] == (friend in partners(player))


def test_players_with_one_profile_are_never_their_own_friends():
    parts = taking(np.arange(12), np.arange(12), np.full(12, 2), np.full(12, 30.0))
    rows = friends(Profiles([parts], names(12), ROLES), np.arange(12), PAIRS, 3).to_pylist()
    assert len(rows) == 12 * 3
    assert all(row["kind"] == "similar" and row["player"] != row["friend"] for row in rows)


@pytest.mark.parametrize("at_once", [3, 1000])
def test_habits_worked_by_hand(at_once, monkeypatch):
    monkeypatch.setattr(blocks, "_SPEAKERS_ROWS", at_once)
    monkeypatch.setattr(bots, "_BLOCK", at_once)
    times, texts = (
        [0, 60, 61, 123, 400, 43200],
        ["gold 5 each", "Gold 70 each", "lol", "lol", "gold 9 each", "so long"],
    )
    lines = [say(time, "ann", text) for time, text in zip(times, texts, strict=True)]
    found = Habits.of(
        arrays_of([*lines, say(43300, "bo", "so long"), say(43301, "bo", "so long", channel="system")])
    )
    assert found.messages.tolist() == [6, 1]
    assert found.repetition.value.tolist() == [3 * 2 / (6 * 5), 0]
    # The pauses are 60, 63 and 277 s: the message at 61 s is part of a burst, and half a day is no pause.
    assert (found.regularity.value[0], found.regularity.trials[0]) == (0.5, 2)
    assert found.restlessness.value.tolist() == [1, 0]


def test_a_spammer_at_random_times_and_a_clock_with_fresh_words_are_both_leads():
    draw = random.Random(0)

    def fresh():
        return " ".join("".join(draw.choices("abcdefgh", k=3)) for _ in range(3))

    lines = [say(draw.uniform(0, 7200), name, fresh()) for name in names(15) for _ in range(40)]
    lines += [say(draw.uniform(0, 7200), "spam", f"cheap gold {number}") for number in range(40)]
    lines += [say(120 * number + draw.uniform(0, 3), "clock", fresh()) for number in range(40)]
    messages = arrays_of(sorted(lines, key=lambda line: line["time"]))
    pages = lists_of(messages, np.arange(len(lines)), np.full(len(lines), -1))
    reasons = {row["player"]: row["reasons"] for row in pages["bots"].table.to_pylist()}
    assert set(reasons) == {"spam", "clock"}
    assert "the same 100% of the time (usual: 0%)" in reasons["spam"]
    assert "100% of their pauses" in reasons["clock"]
    assert pages["directory"].too_few


def test_a_player_who_answers_every_command_is_a_lead():
    draw, lines = random.Random(0), []
    for number, time in enumerate(sorted(draw.sample(range(7200), 600))):
        lines.append(say(time, f"p{draw.randrange(15)}", "hm" if number % 20 else "!rules"))
        lines += [] if number % 20 else [say(time, "oracle", "see " + "ab" * number)]
    every = np.arange(len(lines))
    (lead,) = lists_of(arrays_of(lines), every, every * 0)["bots"].table.to_pylist()
    assert lead["player"] == "oracle"
    assert "100% of their messages come right after a !command" in lead["reasons"]


@pytest.mark.parametrize("count", [0, 300])
def test_too_few_players_get_a_reason_and_no_list(count):
    messages = arrays_of([say(60 * row, f"p{row % 3}", "buy my gold") for row in range(count)])
    for page in lists_of(messages, np.arange(count), np.arange(count) % 3).values():
        assert len(page.table) == 0
        assert page.too_few.endswith(f"the logs have {3 if count else 0}")


def test_small_differences_among_many_players_are_found_more_often_than_by_single_tests():
    draw = np.random.default_rng(0)
    true = draw.beta(2, 6, 160)
    player = np.repeat(np.arange(160), 20)
    role = (draw.random(3200) > true[player]).astype(int)
    profile = Profiles([taking(np.arange(3200), player, role, np.full(3200, 30.0))], names(160), ROLES)
    listed = directory(profile, np.arange(160), 0.05).to_pydict()
    teachers = [
        int(who[1:]) for who, role in zip(listed["player"], listed["role"], strict=True) if role == "teacher"
    ]
    hits = profile.conversations[:, 0]
    one_by_one = stats.false_discovery_control(stats.binom.sf(hits - 1, 20, hits.mean() / 20)) <= 0.05
    assert len(teachers) > 2 * one_by_one.sum()
    assert (true[teachers] > true.mean()).mean() >= 0.9


def test_one_conversation_does_not_outrank_a_long_record(tmp_path):
    counts = {"p0": (1, 1), "p1": (30, 60), "p2": (9, 139)}
    parts = [
        {"player": player, "role": "seller" if day < own else None, "world": "a", "start": day}
        for player, (own, total) in counts.items()
        for day in range(total)
    ]
    pq.write_table(pa.Table.from_pylist(parts, PARTS), path := tmp_path / "parts [1].parquet")
    ranked = rank_players(path).to_pydict()
    assert (ranked["player"], ranked["rank"]) == (["p1", "p0", "p2"], [1, 2, 3])
    assert ranked["share"] == pytest.approx([35 / 85, 6 / 26, 14 / 164])
    assert rank_players(path, 20, 40, "a")["conversations"].to_pylist() == [10]
    assert not len(rank_players(path, world="b"))


def test_the_lines_that_show_a_role_or_a_lead():
    messages = arrays_of([say(row, "ann" if row < 6 else "bot") for row in range(26)])
    role, evidence = (
        np.array([0, 0, 0, 0, 1, 2] + [-1] * 20),
        np.array([2, 1, 4, 3, 1] + [0] * 21, np.float16),
    )
    rows, shows = telling_rows(messages, role, evidence, np.array([1]))
    assert rows.tolist() == [2, 3, 0, 4, 5, 16, 17, 18, 19, 20]
    assert shows.tolist() == [0, 0, 0, 1, 2] + [-1] * 5
