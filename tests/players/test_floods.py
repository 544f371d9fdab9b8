import random

import pytest
from support.talk import arrays_of, chat_of, say

import worldchat
from worldchat.players.floods import find_floods


def floods_of(texts, pause=15):
    lines = [say(pause * number, "ann", text) for number, text in enumerate(texts)]
    found = find_floods(
        arrays_of([line for own in lines for line in (own, own | {"speaker": f"p{own['time']}"})])
    )
    sizes = (found.offsets[1:] - found.offsets[:-1]).tolist()
    return [(size, texts[row // 2]) for size, row in zip(sizes, found.commonest, strict=True)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["hello", "noob1", "NOOB", "noooob!!", "noob", "noob 2", "noob", "bye"], [(5, "noob1")]),
        ([f"cheap gold here {code}" for code in ("xa", "yb", "zc", "wd", "ve")], [(5, "cheap gold here xa")]),
        (["you stink", "go away now", "nobody likes him"] * 24, [(72, "you stink")]),
        ([".", "?", "...", "!!", "."], [(5, ".")]),
        (["买金币找我"] * 5, [(5, "买金币找我")]),
        (["help"] * 4, []),
        ([f"is the {thing}" for thing in ("door shut", "oven on", "cow fed", "roof done", "mine lit")], []),
        (
            ["lol", "where", "is it", "lol", "up", "the hill", "lol", "no", "way", "lol", "so", "far", "lol"],
            [],
        ),
        ([], []),
    ],
)
def test_repeated_and_nearly_repeated_lines(texts, expected):
    assert floods_of(texts) == expected


def test_a_line_that_comes_back_after_minutes_is_no_flood():
    assert floods_of(["brb"] * 9, pause=121) == []


def test_a_flood_that_pauses_for_minutes_is_one():
    bursts = [
        (0, "you stink", 8),
        (4, "you stink", 2),
        (11, "go away now", 9),
        (30, "you stink", 5),
        (90, "noob", 6),
    ]
    lines = [say(60 * minute + n, "ann", text) for minute, text, count in bursts for n in range(count)]
    lines = sorted([*lines, say(500, "ann", "has anyone seen my horse")], key=lambda line: line["time"])
    found = find_floods(arrays_of(lines))
    assert (found.offsets[1:] - found.offsets[:-1]).tolist() == [24, 6]


def test_floods_and_bots_stay_out_of_the_maps_terms():
    draw = random.Random(0)

    def talk(word):
        return " ".join([word, *("".join(draw.choices("abcdefgh", k=3)) for _ in range(4))])

    lines = [say(draw.uniform(0, 9e4), f"p{row % 9}", talk("dragon"), (0, 0)) for row in range(300)]
    lines += [say(draw.uniform(0, 9e4), f"p{row % 9}", talk("harbour"), (50, 50)) for row in range(300)]
    lines += [say(row, "p1", "turnip turnip", (0, 0)) for row in range(30)]
    lines += [say(600 * row, "bot", "visit goldshop", (50, 50)) for row in range(100)]
    segments, terms = worldchat.map_world(chat_of(lines), clusters=2)
    assert set(terms.term) == {"dragon", "harbour"}
    assert segments.words.sum() == 4 * (600 * 5 + 130 * 2)
