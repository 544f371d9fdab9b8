import csv
import json
import os

import pytest
from support.raid import LINES, STORY, make_results, write_raid

from worldchat.cli import main
from worldchat.wording import printable

HOSTILE = "=1+1 basilisk \x1b[2J\x9b\u202e\nforged"


@pytest.fixture
def search(tmp_path, capsys):
    config = make_results(tmp_path, *write_raid(tmp_path))

    def run(*arguments):
        code = main(["search", "--config", config, *map(str, arguments)])
        return code, *capsys.readouterr()

    return run


def column(output, name):
    return [row[name] for row in json.loads(output)]


@pytest.mark.parametrize(
    "arguments",
    [
        ["k1"],
        ["k"],
        ["--time", "2021-03-06 20:10:30", "--place", 10, 10, "--name", "basilisk"],
        ["--time", "2021-03-06T21:10:30+01:00", "--player", "ana", "--player", "BO", "--name", "basilisk"],
    ],
)
def test_ways_to_ask_for_a_story(search, arguments):
    code, out, err = search(*arguments, "--format", "json")
    assert (code, column(out, "text")) == (0, STORY)
    assert "No trained model" in err


def test_the_window_and_the_least_score(search):
    _, out, _ = search("k1", "--before", "1min", "--after", "0s", "--min-score", 0, "--format", "json")
    assert column(out, "text") == [line[6] for line in LINES if -60 <= line[0] <= 0]


def test_listing(search):
    assert "k1  2021-03-06 20:10:30  kill  basilisk  2      Ana, Bo" in search()[1]
    assert column(search("--name", "BASIL", "--player", "bo", "--format", "json")[1], "id") == ["k1"]
    assert column(search("--player", "Cyd", "--format", "json")[1], "id") == []
    assert "0 of 0 events" in search("--type", "death")[1]


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["k2"], "--list"),
        (["--time", "2021-03-06"], "--place or --player"),
        (["--time", "yesterday", "--player", "Ana"], "like 2024-03-31 20:15"),
        (["--time", "2021-03-06", "--player", "Anna"], "Did you mean 'Ana'"),
        (["k1", "--world", "moon"], "no world 'moon'"),
    ],
)
def test_mistakes_name_their_cure(search, arguments, cure):
    code, out, err = search(*arguments)
    assert (code, out) == (1, "") and cure in err


def test_an_input_is_never_overwritten(search, tmp_path):
    before = (tmp_path / "chat.csv").read_bytes()
    assert search("k1", "--out", tmp_path / "chat.csv")[0] == 1
    assert (tmp_path / "chat.csv").read_bytes() == before


def test_players_text_stays_text(search, tmp_path):
    make_results(tmp_path, *write_raid(tmp_path, [*LINES, (-20, "Ana", 10, 10, "say", "", HOSTILE)]))
    for kind in ("table", "csv", "json"):
        out = search("k1", "--format", kind)[1]
        assert "forged" in out and "\nforged" not in out and not set(out) & set("\x1b\x9b\u202e")
    [said] = [text for text in column(out, "text") if "forged" in text]
    search("k1", "--out", tmp_path / "story.csv")
    with (tmp_path / "story.csv").open(encoding="utf-8", newline="") as file:
        assert "'" + printable(said, keep="\n") in [row["text"] for row in csv.DictReader(file)]


def test_it_uses_a_trained_model_but_no_stale_arrays(search, tmp_path):
    activities = [{"name": "hunts", "type": "kill"}]
    make_results(tmp_path, *write_raid(tmp_path), ["forensics-180s"], activities=activities)
    _, out, err = search("k1")
    assert "hunts, from the model paper" in err and "has words common at such events (" in out

    os.utime(tmp_path / "results/corpus/messages/about.json", (0, 0))
    make_results(tmp_path, *write_raid(tmp_path, LINES[1:]), activities=activities)
    _, out, err = search("k1", "--format", "json")
    assert column(out, "text") == STORY and "No trained model" in err


def test_before_any_run(tmp_path, capsys):
    (tmp_path / "my.yaml").write_text(f"results: {tmp_path / 'none'}")
    assert main(["search", "--config", str(tmp_path / "my.yaml"), "k1"]) == 1
    assert "worldchat run" in capsys.readouterr().err
