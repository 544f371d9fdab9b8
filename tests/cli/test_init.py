import datetime
import random

import numpy as np
import pytest
import yaml
from support import python
from support.game_logs import write

from worldchat.cli import main
from worldchat.cli.options import load_settings
from worldchat.corpus.split import split_by_time
from worldchat.logs.normalising import load_logs
from worldchat.survey.choices import dated_split
from worldchat.times import seconds, to_microseconds

START = datetime.datetime(2021, 3, 1)
DESCRIBED = ["abuse", "threats", "accusations", "fights", "trades", "calls_for_help"]
NAMES = ["Mira", "Quill", "Brann", "Tor"]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def at(second):
    return START + datetime.timedelta(seconds=second)


def chat_table(messages, width=None):
    """A message every 7 s."""
    chance = random.Random(0)
    lines = ["time,speaker,text,x,y"]
    for n in range(messages):
        place = f"{chance.uniform(0, width)},{chance.uniform(0, width)}" if width else ","
        lines.append(f"{at(7 * n)},{chance.choice(NAMES)},word{chance.randrange(50)},{place}")
    return lines


def event_table(until, **every):
    rows = [f"{at(t)},{kind},{NAMES[t % 4]}" for kind, step in every.items() for t in range(1, until, step)]
    return ["time,type,player", *rows]


def init(folder, files, *options):
    write(folder / "logs", files)
    assert main(["init", "logs", *options]) == 0
    return load_settings(folder / "my.yaml")


def test_activities_and_windows_follow_the_events(tmp_path, capsys):
    events = event_table(7000, kill=151, tick=1, wedding=3001)
    events += [f"{at(10**6 + 100 * n)},quake,Tor" for n in range(50)]
    settings = init(tmp_path, {"b.csv": chat_table(1000), "a.csv": events, "notes.txt": ["hello"]})
    assert [activity["type"] for activity in settings.logged_activities] == ["kill"]
    # With a kill every 151 s, a window of d seconds holds one in d / 151 of the cases.
    assert [(grid.square, grid.span) for grid in settings.detection.grids] == [
        (None, "30s"),
        (None, "1min"),
        (None, "10s"),
    ]
    # The first sixth is only trained on, and the gap is a twentieth of the 6,993 s.
    assert (settings.split.test_from, settings.split.gap) == (str(at(7 * 166)), "349s")
    assert settings.split.folds == [str(at(7 * n)) for n in (332, 499, 666, 833)]
    logs = load_logs(settings.input)
    assert (len(logs.chat), len(logs.events)) == (1000, len(events) - 1)
    said = capsys.readouterr().out
    for found in ("2021-03-01 00:00 to 2021-03-12 15:08", "1,000 messages", "4 who speak", "kill (47)"):
        assert found in said
    assert "tick (in nearly every window)" in said and "wedding (3 with chat near" in said


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
def test_the_split_stays_put_when_logs_are_added(zone):
    # The second fold starts in the hour that Berlin had twice.
    time = to_microseconds("2021-10-30 22:50") + np.arange(420) * 60_250_000
    split = dated_split(time, "10min", 5, zone)
    today = split_by_time(time, **split, timezone=zone)
    assert [int(np.searchsorted(time, fold.test_from)) for fold in today.folds] == [70, 140, 210, 280, 350]
    assert split_by_time(np.append(time, time + 10**11), **split, timezone=zone) == today


def test_deeds_come_first_and_routine_never(tmp_path, capsys):
    events = event_table(7000, lag=101, join=103, Reconnect=107, fishing=201, block_build=401, death=501)
    events += [f"{at(t)},trade,Mira|Tor" for t in range(1, 7000, 451)]
    events += [f"{at(t)},kill,{'Tor' if n % 2 else 'Mira|Tor'}" for n, t in enumerate(range(1, 7000, 301))]
    settings = init(tmp_path, {"chat.csv": chat_table(1000), "events.csv": events})
    names = [activity.name for activity in settings.activities if activity.type]
    assert names == ["kill", "death", "block_build", "trade", "fishing", "kill2"]
    described = {name: one["sounds_like"] for name, one in settings.descriptions.items()}
    assert described == {
        "kill": ["fights"],
        "kill2": ["fights"],
        "death": ["deaths"],
        "trade": ["trades"],
    } | {name: [name] for name in ("abuse", "threats", "accusations", "calls_for_help")}
    assert "lag (routine)" in capsys.readouterr().out


def test_no_two_activities_are_nearly_the_same(tmp_path, capsys):
    events = event_table(7000, kill=301, death=301)
    events += [
        f"{at(t)},fight,{'Mira|Tor' if n % 3 else 'Mira|Tor|Quill'}" for n, t in enumerate(range(9, 7000, 71))
    ]
    settings = init(tmp_path, {"chat.csv": chat_table(1000), "events.csv": events})
    assert [one.name for one in settings.activities if one.name not in DESCRIBED[:3]] == [
        "kill",
        "fight",
        *DESCRIBED[4:],
    ]
    assert "death (nearly the same as kill)" in capsys.readouterr().out


def test_the_map_scales_with_the_places_of_events_where_chat_has_none(tmp_path):
    events = [f"{at(t)},dig,{NAMES[t % 4]},{t % 4 * 4000},0" for t in range(0, 7000, 9)]
    settings = init(tmp_path, {"chat.csv": chat_table(1000), "events.csv": ["time,type,player,x,y", *events]})
    assert settings.map.square == 1000 and not any(grid.square for grid in settings.detection.grids)


def test_a_servers_own_lines_get_no_pattern_and_are_not_called_chat(tmp_path, capsys):
    bodies = ["Preparing spawn area: {1}%", "[Sleep] {0} is sleeping.", "[voice] Got state of {0}: muted={1}"]
    bodies += [f"<{{0}}> line {{1}} of {n}" for n in range(12)]
    log = [
        f"[10:00:{n:02}] [Server thread/INFO]: {b.format(NAMES[n % 2], n)}" for n in range(30) for b in bodies
    ]
    init(tmp_path, {"2021-03-01-1.log": log})
    said = capsys.readouterr().out + (tmp_path / "my.yaml").read_text()
    assert "type: sleep_is_sleeping" in said
    assert not [text for text in ("Preparing", "look like chat", "<speaker>") if text in said]


def test_much_data_needs_no_folds(tmp_path):
    settings = init(tmp_path, {"chat.csv": chat_table(6000), "events.csv": event_table(42000, kill=200)})
    assert settings.split.folds == 1


def test_events_stamped_to_the_minute_get_no_shorter_windows(tmp_path):
    events = ["time,type", *(f"{at(t)},kill" for t in range(0, 7000, 240))]
    settings = init(tmp_path, {"chat.csv": chat_table(1000), "events.csv": events})
    assert min(seconds(grid.span) for grid in settings.detection.grids) == 120
    assert settings.forensics.spans == []  # They name no players.


@pytest.mark.parametrize("width", [0.012, 12000])
def test_lengths_scale_with_the_coordinates_and_not_with_an_outlier(tmp_path, width):
    settings = init(tmp_path, {"chat.csv": [*chat_table(500, width), f"{at(0)},Tor,lost,1e9,0"]})
    assert settings.map.square == pytest.approx(width / 12)
    assert width / 40 <= settings.conversations.radius <= width
    assert not settings.logged_activities and [*settings.descriptions] == DESCRIBED


def test_squares_are_chosen_though_most_events_have_no_place(tmp_path):
    chat = chat_table(1000, 100)
    events = [
        f"{time},kill,{f'{x},{y}' if n % 5 == 0 else ','}"
        for n, row in enumerate(chat[1::10])
        for time, _, _, x, y in [row.split(",")]
    ]
    settings = init(tmp_path, {"chat.csv": chat, "events.csv": ["time,type,x,y", *events]})
    assert settings.detection.grids[0].square == 10


def test_a_folder_of_labels_is_not_read_as_logs(tmp_path, capsys):
    settings = init(
        tmp_path, {"chat.csv": chat_table(9), "labels/conversations.csv": ["id,conversation", "a,1"]}
    )
    assert settings.input.labels == str(tmp_path / "logs" / "labels")
    assert "Warning" not in capsys.readouterr().out


def test_a_table_of_events_joins_the_chats_one_world(tmp_path):
    log = [f"[10:00:{n:02}] [Server thread/INFO]: <Mira> hi" for n in range(3)]
    logs = load_logs(init(tmp_path, {"2021-03-01-1.log": log, "kills.csv": event_table(9, kill=5)}).input)
    assert {*logs.chat["world"].to_pylist(), *logs.events["world"].to_pylist()} == {tmp_path.name}


def test_shapes_and_repeats_are_shown_without_secrets(tmp_path, capsys):
    bodies = [
        "<{0}> buy rope at my shop: #1 \x07",
        "[Shop] {0} paid {1}.5",
        "{0} issued server command: /login hunter2",
    ]
    bodies += ["Disconnecting {0} (/192.0.2.7:{1}): Timed out"]
    log = [f"[10:00:00] [Server thread/INFO]: {b.format(NAMES[n % 2], n)}" for n in range(12) for b in bodies]
    init(tmp_path, {"2021-03-01-1.log": log})
    said = capsys.readouterr().out
    assert "12  [Shop] PLAYER paid N\n" in said
    assert "12  buy rope at my shop: #1 \\x07  (by 2 players)" in said
    assert not [secret for secret in ("hunter2", "192.0", "\x07") if secret in said]


def test_the_offered_patterns_read_the_skipped_lines(tmp_path, capsys):
    bodies = [
        "<{0}> hi",
        "[Shop] {0} paid {1} ${2}.5 (Net)",
        "[Duel] {0} won",
        "[Party] {0} >> word{2} more",
        "Boss N{2} woke",
    ]
    log = [
        f"[10:00:{n:02}] [Server thread/INFO]: {b.format(NAMES[n % 2], NAMES[~n % 2], n)}"
        for n in range(12)
        for b in bodies
    ]
    before = load_logs(init(tmp_path, {"2021-03-01-1.log": log}).input)
    assert "e.g. [Duel] Mira won" in capsys.readouterr().out
    config = tmp_path / "my.yaml"
    config.write_text(config.read_text().replace("# patterns:", "patterns:").replace("#   - ", "  - "))
    logs = load_logs(load_settings(config).input)
    assert (len(before.events), len(logs.chat)) == (0, 24)
    first = logs.events.select(["type", "participants"]).to_pylist()[:2]
    assert first == [
        {"type": "shop_paid_net", "participants": ["Mira", "Quill"]},
        {"type": "duel_won", "participants": ["Mira"]},
    ]


@pytest.mark.parametrize(
    "line", ["{} <Mira> hi: all", "[{}] [Guild] Mira: hi: all", "({}) Mira says hi: all"]
)
def test_a_pattern_is_offered_for_an_unknown_format(tmp_path, capsys, line):
    write(
        tmp_path,
        {"logs/a.log": [*(line.format(at(n)) for n in range(9)), *(f"{at(n)} Mira fell" for n in range(4))]},
    )
    assert main(["init", "logs"]) == 1
    offer = capsys.readouterr().err.partition("look like chat:\n")[2].rpartition("To give init")[0]
    (tmp_path / "my.yaml").write_text(offer)
    chat = load_logs(init(tmp_path, {}, "--force").input).chat
    assert chat["text"].to_pylist() == ["hi: all"] * 9 and chat["speaker"][0].as_py() == "Mira"
    config = tmp_path / "my.yaml"
    config.write_text(config.read_text().replace("#   - ", "  - "))
    assert len(load_logs(load_settings(config).input).events) == 4


def test_a_config_is_replaced_only_when_asked_and_keeps_its_input_settings(tmp_path, capsys):
    write(tmp_path, {"logs/a [1] #2: b.log": [f"{at(n)} <Mira> hi" for n in range(5)]})
    assert main(["init", "logs"]) == 1
    assert "N-N-N N:N:N <WORDS> WORDS" in capsys.readouterr().err
    pattern = r"^(?P<time>\S+ \S+) <(?P<speaker>[^>]+)> (?P<text>.*)"
    own = yaml.safe_dump({"input": {"patterns": [pattern]}, "seed": 7})
    write(tmp_path, {"my.yaml": own})
    assert main(["init", "logs"]) == 1
    assert (tmp_path / "my.yaml").read_text() == own
    assert main(["init", "logs/a [1] #2: b.log", "--force", "--timezone", "europe/berlin"]) == 0
    assert (tmp_path / "my.old.yaml").read_text() == own
    assert load_logs(load_settings(tmp_path / "my.yaml").input).chat["time"][0].as_py().hour == 23


def test_an_ambiguous_date_names_the_option(tmp_path, capsys):
    write(tmp_path, {"logs/chat.csv": ["time,speaker,text", "03/04/2021 10:00,Mira,hi"]})
    assert main(["init", "logs"]) == 1
    assert "--date-order" in capsys.readouterr().err
    assert init(tmp_path, {}, "--date-order", "day_first").input.date_order == "day_first"


def test_the_workflow_accepts_the_config_from_another_folder(tmp_path):
    init(tmp_path, {"chat.csv": chat_table(600), "events.csv": event_table(4200, kill=301)})
    (tmp_path / "elsewhere").mkdir()
    done = python(tmp_path / "elsewhere", "worldchat", "run", "--config", "../my.yaml", "--dry-run")
    assert done.returncode == 0, done.stdout


def test_logs_without_chat_get_a_config_and_a_word_of_what_they_lack(tmp_path, capsys):
    bodies = ["Mira joined the game", *["Mira issued server command: /home"] * 3]
    write(
        tmp_path, {"logs/2020-04-12-1.log": [f"[18:00:00] [Server thread/INFO]: {body}" for body in bodies]}
    )
    assert main(["init", "logs"]) == 0
    said = capsys.readouterr().out
    assert "1 event but no chat" in said
    assert len(load_logs(load_settings(tmp_path / "my.yaml").input).events) == 1
    assert "issued" not in said
