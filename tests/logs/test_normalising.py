"""What happens after parsing: overlaps, ids, event times and places, warnings, names and the cache."""

import logging
import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.game_logs import write
from support.tables import START, load, load_bytes, said, stamp, write_csv

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs import ids, lines, log_file, parsing
from worldchat.logs.discovery import list_files
from worldchat.logs.names import PlayerNames
from worldchat.logs.normalising import normalise
from worldchat.logs.parsing import Cache, parse_into_cache
from worldchat.logs.schema import SCHEMAS

PLACED = ("time", "speaker", "text", "x", "y", "world")
EVENTS = ("time", "type", "participants", "x", "y", "world")


def shrink_parts(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 400)
    monkeypatch.setattr(parsing, "PIECE_ROWS", 25)
    monkeypatch.setattr(log_file, "LARGE", 0)


def on_disk(folder, settings, threads=1):
    out = folder / f"out{len(list(folder.glob('out*')))}"
    out.mkdir()
    outputs = {"chat": out, "events": folder / f"events-{out.name}.parquet"}
    logs = normalise(list_files(settings), settings, outputs, Cache(folder / "cache"), threads)
    logs.chat, logs.events = (pq.read_table(outputs[kind]).cast(SCHEMAS[kind]) for kind in outputs)
    return logs


@pytest.mark.parametrize("seed", range(4))
def test_overlapping_files_equal_a_naive_merge_whatever_the_parts(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    log = sorted(
        ((draw.randrange(150), draw.choice("ab"), draw.choice("xy")) for _ in range(400)), key=lambda r: r[0]
    )
    files = [log[:150], log[120:330], log[320:]]
    if seed % 2:
        draw.shuffle(files[1])
    for number, rows in enumerate(files):
        write_csv(tmp_path / "logs" / f"{number}.csv", rows)
    expected, most = [], Counter()
    for rows in files:
        seen = Counter()
        for row in rows:
            seen[row] += 1
            expected += [row] * (seen[row] > most[row])
        most |= seen
    whole = load(tmp_path / "logs")
    assert said(whole) == sorted(expected, key=lambda row: row[0])
    assert len(whole.chat["id"].unique()) == len(expected)
    shrink_parts(monkeypatch)
    parted = on_disk(tmp_path, Input(chat=tmp_path / "logs"), threads=2)
    assert len(list((tmp_path / "out0").iterdir())) > 4
    assert parted.chat.equals(whole.chat)


def test_tables_in_order_give_what_a_merge_gives(tmp_path, monkeypatch):
    rows = [(number // 40, "a", number % 3) for number in range(200)]
    paths = [write_csv(tmp_path / "a.csv", rows[:120]), write_csv(tmp_path / "b.csv", rows[120:])]
    shrink_parts(monkeypatch)
    chat = load(paths).chat
    assert chat == load(paths[::-1]).chat
    assert len(chat["id"].unique()) == 200


def test_ids_depend_on_content_alone(tmp_path):
    rows = [
        (0, "Mira", "go"),
        (0, "Mira", "go"),
        (5, "Quill", "a message that is longer than one block of bytes"),
    ]
    made = load(write_csv(tmp_path / "a.csv", rows)).chat["id"].to_pylist()
    # Users' labels hold these, so they may never change.
    assert made == ["b4vloh6ef3vv7", "b4vloh6ef3vv7-2", "bi343niohdk6f"]
    longer = write_csv(tmp_path / "b.csv", [(-9, "Mira", "hi"), rows[2], *rows[:2]])
    settings = {"timezone": "Asia/Tokyo", "aliases": [["M", "Mira"]]}
    assert load({"path": longer, "world": "w"}, **settings).chat["id"].to_pylist()[1:] == made


def test_hashes_tell_similar_texts_apart_wherever_they_stand():
    texts = ["a" * n for n in range(1, 100)] + ["a" * n + "b" + "a" * (99 - n) for n in range(100)] + ["a\0"]
    hashes = ids.hash_text(pa.array(texts)).tolist()
    assert len(set(hashes)) == len(texts)
    assert hashes == [ids.hash_text(pa.array(["x", text])[1:])[0] for text in texts]


def test_one_stamp_in_two_zones_gives_two_ids(tmp_path, monkeypatch):
    shrink_parts(monkeypatch)
    rows = [(n * 60, "bot", "vote now") for n in range(60)]
    east = {"path": write_csv(tmp_path / "b.csv", rows), "timezone": "Asia/Tokyo"}
    assert len(load([write_csv(tmp_path / "a.csv", rows), east]).chat["id"].unique()) == 120


def test_given_ids(tmp_path):
    header = ("time", "speaker", "text", "id")
    first = write_csv(
        tmp_path / "a.csv", [(0, "a", "go", "01"), (0, "a", "go", "2"), (1, "a", "x", "")], header
    )
    second = write_csv(tmp_path / "b.csv", [(0, "a", "go", "2"), (0, "a", "go", "3")], header)
    assert load([first, second]).chat["id"].to_pylist()[:3] == ["01", "2", "3"]
    assert len(load([write_csv(tmp_path / "plain.csv", [(0, "a", "go")] * 3), first]).chat) == 4
    write_csv(second, [(9, "b", "other", "2")], header)
    with pytest.raises(WorldchatError, match=r"a\.csv, .*b\.csv: the id '2' is given to 2 different rows"):
        load([first, second])
    assert len(load([first, second], columns={"id": False}).chat) == 4


@pytest.mark.parametrize(
    ("spoken", "happened", "setting", "expected"),
    [
        (5, [0, 120], "auto", [59, 179]),
        (60, [0, 120], "auto", [0, 120]),
        (5, [0, 121], "auto", [0, 121]),
        (5, [0, 120], "exact", [0, 120]),
        (60, [0, 121], "end_of_minute", [59, 179]),
    ],
)
def test_event_time(tmp_path, spoken, happened, setting, expected):
    events = write_csv(tmp_path / "e.csv", [(time, "kill") for time in happened], ("time", "type"))
    logs = load(write_csv(tmp_path / "c.csv", [(spoken, "a", "b")]), events=events, event_time=setting)
    assert [(time - START).total_seconds() for time in logs.events["time"].to_pylist()] == expected


@pytest.mark.parametrize("seed", range(3))
def test_event_places_equal_a_naive_mean(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)

    def place(share):
        return (draw.uniform(-9, 9), draw.uniform(-9, 9)) if draw.random() < share else (None, None)

    worlds = ["w", "v", None]
    chat = [(n // 2 * 10, draw.choice("abcd"), n, *place(0.8), draw.choice(worlds)) for n in range(200)]
    events = [
        (n * 10 - 20, "kill", "|".join(draw.choices("abcde", k=n % 4)), *place(0.2), draw.choice(worlds))
        for n in range(115)
    ]
    expected = []
    for time, _, party, x, y, world in events:
        near = [m[3:5] for m in chat if time - 60 < m[0] <= time and m[1] in party and m[5] == world and m[3]]
        expected += (
            [sum(axis) / len(near) for axis in zip(*near, strict=True)] if near and x is None else [x, y]
        )
    files = {
        "chat": write_csv(tmp_path / "c.csv", chat, PLACED),
        "events": write_csv(tmp_path / "e.csv", events, EVENTS),
    }
    whole = load(**files)
    assert [row[axis] for row in whole.events.to_pylist() for axis in "xy"] == pytest.approx(expected)
    shrink_parts(monkeypatch)
    parted = on_disk(tmp_path, Input(**files))
    assert parted.events.equals(whole.events)
    assert parted.warnings == whole.warnings


@pytest.mark.parametrize(("hours", "words"), [(0, None), (2, "2 hours ahead of"), (-5.5, "5.5 hours behind")])
def test_events_out_of_step_draw_a_warning(tmp_path, hours, words):
    times = sorted(random.Random(0).sample(range(10**6), 40))
    chat = write_csv(tmp_path / "c.csv", [(time - 20, f"p{time % 3}", "go") for time in times])
    events = write_csv(
        tmp_path / "e.csv", [(t + hours * 3600, "kill", f"p{t % 3}") for t in times], EVENTS[:3]
    )
    assert [words in warning for warning in load(chat, events=events).warnings] == [True] * bool(words)


def test_strays_and_strangers_draw_warnings(tmp_path):
    rows = [(n, "a", "go", n, 3, "") for n in range(20)] + [(-START.timestamp(), "a", "old", 1e9, 3, "")]
    events = write_csv(
        tmp_path / "e.csv", [(9, "kill", "a|A"), (9, "kill", "a"), (9, "KILL", "")], EVENTS[:3]
    )
    logs = load(write_csv(tmp_path / "c.csv", rows, PLACED), events=events)
    for words, warning in zip(
        ["1970-01-01", "x = 1e+09", "1 of the 2 participants"], logs.warnings, strict=True
    ):
        assert words in warning
    assert len(logs.chat) == 21
    assert logs.events["type"].to_pylist() == ["kill"] * 3


@pytest.mark.parametrize(
    "aliases",
    [
        [{"name": "Mira", "also": ["M2", 7]}],
        [["Mira", "M2"], ["M2", "7"]],
        [{"Mira": ["M2", "7"]}],
        [{"from": "M2", "to": "Mira"}, {"name": "Mira", "aliases": 7}],
    ],
)
def test_aliases_and_ignored_messages(tmp_path, aliases):
    rows = [(0, "M2", "hi"), (1, "7", "GG "), (2, "Bot", "vote"), (3, "7", "!rank me"), (4, "7", "gg all")]
    events = write_csv(tmp_path / "e.csv", [(1, "kill", "M2|Mira")], EVENTS[:3])
    settings = {"aliases": aliases, "ignore_speakers": "bot", "ignore_text": ["gg", r"/^!\w+/"]}
    logs = load(write_csv(tmp_path / "c.csv", rows), events=events, **settings)
    assert said(logs) == [(0, "Mira", "hi"), (4, "Mira", "gg all")]
    assert logs.files[0].account.skipped == 3
    assert set(logs.events["participants"][0].as_py()) == {"Mira"}


def test_pseudonyms(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    text = "@MIRA, Old Brann's admirable old pal <Fox> and Miri: 你好小明吗 al Al"
    speakers = ["Mira", "Old Brann", "<Fox>", "小明", "Al"]
    path = write_csv(tmp_path / "Mira.csv", [(n, name, text) for n, name in enumerate(speakers)])
    settings = {"pseudonymise": True, "aliases": [["Mira", "Miri"]]}
    logs = load(path, **settings)
    mira, brann, fox, ming, al = names = logs.chat["speaker"].to_pylist()
    assert len(set(names) - set(speakers)) == 5
    assert (
        logs.chat["text"][0].as_py()
        == f"@{mira}, {brann}'s admirable old pal {fox} and {mira}: 你好{ming}吗 al {al}"
    )
    assert "Mira" not in logs.files[0].account.file
    assert PlayerNames(Input(**settings)).of("Miri") == mira
    assert (tmp_path / "secret").stat().st_mode & 0o077 == 0
    (tmp_path / "secret").unlink()
    assert load(path, **settings).chat["speaker"][0].as_py() != mira


def test_folders_globs_and_other_files(tmp_path):
    folder = tmp_path / "logs [eu] {1}"
    for number, name in enumerate(["10.csv", "2.csv", "old/a [1].CSV", ".hidden.csv", "results/x.csv"]):
        write_csv(folder / name, [(number, "a", name)])
    (folder / "notes.txt").write_text("Remember the milk")
    (folder / "prices.csv").write_text("item,price\nrope,3\n")
    (folder / "empty.log").touch()
    (folder / "stats").mkdir()
    (folder / "stats" / "0a1b2c3d-0000-4000-8000-0123456789ab.json").write_text("{}")
    (folder / "old" / "loop").symlink_to(folder)
    found = [
        file["path"].removeprefix(f"{folder}/")
        for file in list_files(Input(chat=folder), [folder / "results"])
    ]
    assert found == ["2.csv", "10.csv", "empty.log", "notes.txt", "old/a [1].CSV", "prices.csv"]
    logs = load([folder, {"path": folder / "2.csv", "world": "w"}])
    assert [world for _, world in said(logs, ["world"])] == [None, "w", None, None]
    assert Counter(file.account.format for file in logs.files) == {"table": 4, "unknown": 2, "empty": 1}
    assert len(load(folder / "[0-9]*.csv").chat) == 2
    for path, fault in (
        ("gone.csv", "no such file"),
        ("notes.txt", "no known format"),
        ("prices.csv", "no column"),
    ):
        with pytest.raises(WorldchatError, match=f"{path}.*{fault}"):
            load(folder / path)


def test_the_cache_parses_only_what_is_new_or_damaged(tmp_path, monkeypatch, caplog):
    def parsed(**settings):
        caplog.clear()
        logs = on_disk(tmp_path, Input(chat=tmp_path / "logs", **settings))
        assert logs.chat.equals(load(tmp_path / "logs", **settings).chat)
        messages = caplog.messages[: next(n for n, m in enumerate(caplog.messages) if m.startswith("Parsed"))]
        return [message[-5] for message in messages]

    caplog.set_level(logging.INFO, "worldchat")
    shrink_parts(monkeypatch)
    write_csv(tmp_path / "logs" / "a.csv", [(n, "a", n) for n in range(100)])
    assert parsed() == ["a"]
    write_csv(tmp_path / "logs" / "b.csv", [(500, "a", "new")])
    assert parsed() == ["b"]
    write_csv(tmp_path / "logs" / "b.csv", [(500, "a", "mended")])
    assert parsed(ignore_text=["7"]) == ["b"]
    max((tmp_path / "cache").glob("*.arrow"), key=lambda path: path.stat().st_size).write_bytes(b"ARROW")
    assert parsed() == ["a"]
    assert parsed(timezone="Asia/Tokyo") == ["a", "b"]
    assert len(list((tmp_path / "cache").glob("*.json"))) == 2


def test_a_table_without_rows_is_no_error(tmp_path):
    logs = load_bytes(tmp_path, "time,speaker,text\n")
    assert (len(logs.chat), logs.warnings) == (0, ["The logs hold no messages."])
    assert len(load_bytes(tmp_path, f"time,type,participants\n{stamp(0)},kill,a\n").events) == 1


def test_files_parsed_ahead_by_several_jobs_are_not_parsed_again(tmp_path, caplog):
    for number in range(3):
        write_csv(tmp_path / "logs" / f"{number}.csv", [(number, "ann", "hi"), (9, "bo", f"no. {number}")])
    settings = Input(chat=tmp_path / "logs")
    files = list_files(settings)
    for share in (files[:1], files[1:2]):
        parse_into_cache(share, settings, Cache(tmp_path / "cache"))
    with caplog.at_level(logging.INFO, "worldchat"):
        assert on_disk(tmp_path, settings).chat == load(tmp_path / "logs").chat
    assert "Parsed 1 files, and took 2 from the cache" in caplog.text


def server_day(day, players):
    """A made-up day on a Minecraft server, with many reconnects and the lines that tell of each twice."""
    draw, said = random.Random(day), []
    for second in range(0, 1500, 7):
        name = draw.choice(players)
        bodies = draw.choice(
            [
                [f"{name}[/192.0.2.1:5] logged in with entity id 1", f"{name} joined the game"],
                [f"{name} lost connection: Timed out", f"{name} left the game"],
                [f"<{name}> it is {second}"],
            ]
        )
        said += [f"[10:{second // 60:02}:{second % 60:02}] [Server thread/INFO]: {body}" for body in bodies]
    return {f"logs/2020-04-{day:02}-1.log": said}


def test_settled_files_do_not_depend_on_the_pieces_and_are_parsed_once(tmp_path, monkeypatch):
    write(tmp_path, server_day(1, ["Mira", "Quill"]) | server_day(2, ["Mira", "Brann"]))
    whole, settings = load(tmp_path / "logs"), Input(chat=tmp_path / "logs")
    assert "reconnect" in whole.events["type"].to_pylist()
    shrink_parts(monkeypatch)
    parted = on_disk(tmp_path, settings)
    assert (parted.chat, parted.events) == (whole.chat, whole.events)
    assert [file.account for file in parted.files] == [file.account for file in whole.files]
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").iterdir()}
    write(tmp_path, server_day(3, ["Mira", "Ysolde"]))
    assert on_disk(tmp_path, settings).events[: len(whole.events)] == whole.events
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
