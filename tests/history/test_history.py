import random
from dataclasses import replace

import numpy as np
import pytest
from support.pages import ODD_NAMES, ZONE, at, book_of, small_server
from support.worlds import encoded

from worldchat.errors import WorldchatError
from worldchat.history.gathering import Happening
from worldchat.history.overview import Overview, cues_in, neighbours
from worldchat.history.periods import Period
from worldchat.history.ranking import count_between, find_runs
from worldchat.report.prose import sentence

HOUR = 3_600_000_000
MARCH = Period(at("01"), at("31"), ZONE)


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    return book_of(small_server(tmp_path_factory.mktemp("server")))


def said(one, named=True):
    return "".join(piece.text for piece in sentence(one, named))


@pytest.mark.parametrize(
    ("first", "last", "hours"),
    [
        ("2024-03-20", "2024-03-20", 24),
        ("2024-03-31", "2024-03-31", 23),
        ("2024-03-20 20:00", "2024-03-20 20:59", 1),
        ("2024-10-27 02:00+01:00", "2024-10-27 02:29+01:00", 0.5),
    ],
)
def test_a_period_includes_its_last_day_or_minute_and_gives_its_own_text_back(first, last, hours):
    period = MARCH.typed(first, last)
    assert period.end - period.start == hours * HOUR and period.texts == (first, last)


@pytest.mark.parametrize("typed", ["yesterday", "2024-02-30", "20.3.2024", "0001-01-01", "2024-03-20 25:00"])
def test_a_wrong_date_says_how_to_write_one(typed):
    with pytest.raises(WorldchatError, match="like 2024-03-31"):
        MARCH.typed(typed, None)


def test_bars_tile_a_period_at_round_local_times():
    edges, length = MARCH.typed("2024-03-30", "2024-04-01").bars(4)
    assert length == 86400 and (np.diff(edges) / HOUR).tolist() == [24, 23, 24]


def test_the_rare_and_talked_of_comes_first_with_its_episode_and_both_sides_lines(book):
    top = Overview(book, book.whole, top=50).top
    [(kill, lines)] = [pair for pair in top if pair[0].type == "kill"]
    assert {said(one) for one, _ in top[:3]} == {
        "Bob killed Ann (sword)",
        "Cy flooded the chat with 19 lines in 18 min",
        "Talk like bad quarrels among A|B and Ann",
    }
    assert kill.also == [] and "player" not in [one.name for one, _ in top]
    assert [line["speaker"] for line in lines] == ["Bob", "Ann", "Bob"]
    # Neither the join nor the weak match is something that happened.
    assert [one.name for one, _ in top[3:]] == ["fall"] * 10


def test_a_flood_is_shown_by_its_repeated_lines_and_chinese_words_are_found_inside_a_line(tmp_path):
    more = [(at("25 12:03:30"), "Cy", "has anyone seen my horse")] + [
        (at("25 12:05:30"), "Cy", "go home")
    ] * 2
    book = book_of(small_server(tmp_path, more=more))
    [(flood, lines)] = Overview(book, MARCH.days(at("25"), at("25"))).top
    assert [line["text"] for line in lines] == ["you all stink", "go home"]
    assert cues_in({"text": "谁炸了我的城堡 flag"}, replace(flood, words=["城堡", "lag"])) == 1


def test_a_score_is_the_sum_of_three_surprises(book):
    # Of 14, the kill is the only one of its kind and one of 2 with two players. With its 3 messages around it,
    # only the flood and the death match it, and of its own players' messages only the flood.
    expected = np.log2(14) + np.log2(14 / 2) + (np.log2(14 / 3) + np.log2(14 / 2)) / 4
    assert book.happenings.score[book.happenings.find("e10")] == pytest.approx(expected)


def test_a_feud_is_one_run_whoever_wins_and_ends_with_a_pause():
    kills = [(0, "AB"), (1, "AC"), (4, "BA"), (18, "AB"), (34, "AB"), (35, "AB")]
    chat = [{"time": 0, "speaker": name, "text": "hi"} for name in "ABC"]
    _, events = encoded(
        chat, [{"time": 60_000_000 * m, "type": "kill", "participants": [*p]} for m, p in kills]
    )
    runs = find_runs(events, np.arange(6) < 5)
    assert runs.first.tolist() == [0, 1, 0, 0, 4, 5] and runs.last.tolist() == [3, 1, 3, 3, 4, 5]


def test_counts_in_ranges_equal_a_plain_count():
    draw = random.Random(0)
    codes = [draw.randrange(5) for _ in range(200)]
    asked = [(draw.randrange(6), *sorted(draw.choices(range(201), k=2))) for _ in range(300)]
    found = count_between(np.array(codes, np.int8), *map(np.array, zip(*asked, strict=True)))
    assert found.tolist() == [codes[first:last].count(code) for code, first, last in asked]


@pytest.mark.parametrize(
    ("day", "present", "new"),
    [
        ("20", {"Bob": 0, "Ann": 0}, []),
        ("21", {"Ann": 0, "Bob": 1}, []),
        ("22", {"Bob": 2}, []),
        ("25", {"Cy": 0}, ["Cy"]),
        ("28", {"Mute": 0}, ["Mute"]),
        ("27", {}, []),
    ],
)
def test_who_was_there_by_chat_events_and_sessions_and_who_is_new(book, day, present, new):
    overview = Overview(book, MARCH.days(at(day), at(day)))
    assert {row["player"]: row["hours"] for row in overview.present} == present
    assert [row["player"] for row in overview.new] == new


def test_earlier_and_later_skip_the_quiet_days(book):
    around = neighbours(book.whole, MARCH.days(at("23"), at("23")), book.messages.time)
    assert [period.label for period in around] == ["2024-03-21", "2024-03-25"]


@pytest.mark.parametrize(
    ("words", "player", "count"),
    [
        ("lag", "", 2),
        ('"lag"', "", 1),
        ("LAG", "Bob", 1),
        ("me why", "", 1),
        ('"me why"', "", 0),
        ("%", "", len(ODD_NAMES)),
        ("g_od", "", 0),
        ("'; DROP", "007", 1),
        ('"(htt"', "", 0),
        ("", "Mute", 0),
    ],
)
def test_a_search_takes_its_words_as_text(book, words, player, count):
    assert len(book.search(book.whole, words, player)) == count


def test_lines_of_one_moment_keep_their_order_across_parts(book):
    assert [line["id"] for line in book.lines([20, 19, 3])] == ["m/3", "m/19", "m/20"]


@pytest.mark.parametrize(
    ("facts", "named", "unnamed"),
    [
        ({"type": "kill", "name": "wyrm"}, "Kill (wyrm) with A, B, C and 2 others", "Kill with 5 players"),
        ({"type": "crash", "players": []}, "The server crashed", "The server crashed"),
        (
            {"type": "lag", "players": [], "repeats": 9, "run": (0, HOUR)},
            *["The server lagged 9 times in 60 min"] * 2,
        ),
        ({"type": "death", "players": []}, "Death", "Death"),
        ({"type": "{who}", "name": "{", "players": ["}"]}, "{who} ({) with }", "{who} with a player"),
        ({"type": "kill", "killer_first": True, "players": [*"ab"]}, "a killed b", "A player killed another"),
        ({"type": "kick", "players": [*"AB"]}, "A was kicked, with B", "A player was kicked, with 1 other"),
        (
            {"source": "incident", "type": "unusual talk"},
            "Unusual talk among A, B, C and others",
            "Unusual talk among several players",
        ),
    ],
)
def test_sentences(facts, named, unnamed):
    one = replace(Happening("id", "event", "", 0, 0, [*"ABCDE"]), **facts)
    assert (said(one), said(one, named=False)) == (named, unnamed)
