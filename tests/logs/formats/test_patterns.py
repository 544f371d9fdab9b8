import pytest
from support.game_logs import ingest, rows

from worldchat.config.inputs import Input
from worldchat.config.settings import check
from worldchat.errors import WorldchatError
from worldchat.logs import lines as blocks

SAID = r"^\[(?P<time>[^\]]+)\] <(@|\+)?(?<speaker>\w+)> (?P<text>.*)"


def test_another_format_with_chat_and_events(tmp_path):
    lines = ["[03/04/2021 10:00] <@Zoë> hi", "noise", "[13/04/2021 10:01] Zoë, Tor slew a wyrm at 3.5/-2"]
    slew = r"^\[(?P<time>[^\]]+)\] (?P<participants>.+) slew a (?P<name>\w+) at (?P<x>\S+)/(?P<y>\S+)"
    logs = ingest(
        tmp_path, {"a.txt": lines}, patterns=[SAID, {"regex": slew, "type": "kill", "separator": ","}]
    )
    assert rows(logs.chat, "time", "speaker", "text") == [("2021-04-03 10:00:00", "Zoë", "hi")]
    assert rows(logs.events, "type", "name", "participants", "x", "y") == [
        ("kill", "wyrm", ["Zoë", "Tor"], 3.5, -2)
    ]
    assert (logs.files[0].account.format, logs.files[0].account.skipped) == ("patterns", 1)


def test_a_pattern_that_is_listed_twice_hides_no_other(tmp_path):
    emote = r"^\[(?P<time>[^\]]+)\] \* (?P<speaker>\w+) (?P<text>.*)"
    lines = ["[2021-04-03 10:00] <a> x", "[2021-04-03 10:01] * a y"]
    assert rows(ingest(tmp_path, {"a.log": lines}, patterns=[SAID, emote, SAID]).chat, "text") == ["x", "y"]


def test_a_time_of_day_takes_the_date_in_the_files_name(tmp_path):
    logs = ingest(tmp_path, {"#keep_20210403.log": ["[11:58 PM] <a> x", "[12:01 AM] <b> y"]}, patterns=[SAID])
    assert rows(logs.chat, "time") == ["2021-04-03 23:58:00", "2021-04-04 00:01:00"]


def test_time_format_and_unreadable_stamps(tmp_path):
    pattern = {"regex": SAID, "time_format": "%y%j.%H%M", "channel": "ooc"}
    logs = ingest(
        tmp_path, {"a.log": ["[21093.1005] <a> x", "[soon] <a> y"]}, patterns=[pattern], max_rejected=1
    )
    assert rows(logs.chat, "time", "channel") == [("2021-04-03 10:05:00", "ooc")]
    assert logs.files[0].account.rejected == 1


def test_own_events_in_a_known_format_cannot_be_forged(tmp_path):
    bodies = ["<Mira> [Shop] Mira paid Tor", "[Shop] Quill paid Mira"]
    files = {"2020-04-12-1.log": ["[20:00:00] [Server thread/INFO]: Done"]}
    files["latest.log"] = [f"[09:00:00] [Server thread/INFO]: {body}" for body in bodies]
    trade = {"regex": r"\[Shop\] (?P<participant1>\w+) paid (?P<participant2>\w+)", "type": "trade"}
    logs = ingest(tmp_path, files, patterns=[trade])
    assert rows(logs.events, "time", "world", "participants") == [
        ("2020-04-13 09:00:00", tmp_path.name, ["Quill", "Mira"])
    ]


def test_own_events_in_a_match_use_the_accounts_name(tmp_path):
    bodies = ['"Mira<3><[U:1:45]><Red>" say "a"', '"Zed<3><[U:1:45]><Red>" say "b"']
    bodies += ['"Zed<3><[U:1:45]><Red>" triggered "chargedeployed"']
    charge = {"regex": r'^"(?P<participant>.+)<\d+><.*" triggered "chargedeployed"', "type": "charge"}
    lines = [f"L 10/05/2018 - 12:08:0{second}: {body}" for second, body in enumerate(bodies)]
    logs = ingest(tmp_path, {"a.log": lines}, patterns=[charge])
    assert rows(logs.events, "world", "participants") == [(logs.chat["world"][0].as_py(), ["Mira"])]


def test_a_pattern_that_would_backtrack_for_ever_ends(tmp_path):
    pattern = r"^(?P<time>\S+) (?P<speaker>(a+)+)+b (?P<text>.*)"
    lines = ["2021-04-03T10:00 ab hi", "2021-04-03T10:00 " + "a" * 10_000]
    assert rows(ingest(tmp_path, {"a.log": lines}, patterns=[pattern]).chat, "text") == ["hi"]


@pytest.mark.parametrize(
    ("regex", "fault"),
    [
        (r"(?P<time>\S+) (?=a)(?P<speaker>.)(?P<text>.*)", "RE2"),
        (r"(?P<time>\S+", "RE2"),
        (r"(?P<time>\S+) (?P<text>.*)", "speaker"),
        (r"(?P<tim>\S+) (?P<speaker>.)(?P<text>.*)", "`tim`"),
    ],
)
def test_a_wrong_pattern_is_a_wrong_setting(regex, fault):
    with pytest.raises(WorldchatError, match=rf"patterns\[0\].*{fault}"):
        check(Input, {"patterns": [regex]})


@pytest.mark.parametrize("block", [1 << 22, 10])
def test_stated_days_and_messages_of_several_lines(tmp_path, monkeypatch, block):
    monkeypatch.setattr(blocks, "BLOCK", block)
    lines = [
        "[23:00] <a> one",
        "",
        "  two",
        "",
        "== 20 May 2021",
        "not a's",
        "[23:59] <b> x",
        "[00:10] <b> y",
        "z",
    ]
    patterns = [{"regex": SAID, "multiline": True}, r"^== (?P<date>.*)"]
    logs = ingest(tmp_path, {"keep.log": lines}, patterns=patterns)
    assert rows(logs.chat, "time", "text") == [
        ("2021-05-19 23:00:00", "one\n\n  two"),
        ("2021-05-20 23:59:00", "x"),
        ("2021-05-21 00:10:00", "y\nz"),
    ]
    assert "2021-05-19" in logs.notes[0]


@pytest.mark.parametrize(
    "name", ["2021-04-03/logs/a.log", "2021/04/03/a.log", "2021/April/3.log", "2021-04/03.log"]
)
def test_the_date_in_a_files_folders(tmp_path, name):
    assert rows(ingest(tmp_path, {name: ["[10:00] <a> x"]}, patterns=[SAID]).chat, "time") == [
        "2021-04-03 10:00:00"
    ]
