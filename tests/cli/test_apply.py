import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support.encoder import SpellingEncoder
from support.raid import make_results, write_chat

from worldchat.cli import main
from worldchat.config.settings import Settings, check
from worldchat.descriptions.scorer import Scorer
from worldchat.results.arrays import write_arrays
from worldchat.results.folder import Results
from worldchat.results.tables import write_table
from worldchat.simulation.world import simulate

GRIDS = ["detection-4x1800s", "detection-8x180s", "detection-600s", "forensics-180s", "forensics-1800s"]
FIGHT = [
    "pulling in 3",
    "heal me please",
    "ignore them, focus the ogre",
    "drink a potion",
    "roll for the loot",
]
TRADE = ["wts longsword, cheap", "how much?", "500 gold", "my exam is on monday", "good luck"]


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder, world = tmp_path_factory.mktemp("apply"), simulate(3, days=100)
    write_table(folder / "chat.csv", world.chat)
    write_table(folder / "events.csv", world.events)
    grids = [{"square": 4, "span": "30min"}, {"square": 8, "span": "3min"}, {"span": "10min"}]
    activities = [{"name": name, "type": name.removesuffix("s")} for name in ("deaths", "kills")]
    return make_results(
        folder,
        folder / "chat.csv",
        folder / "events.csv",
        GRIDS,
        detection={"grids": grids},
        activities=activities,
    )


@pytest.fixture
def apply(config, tmp_path, capsys):
    """New chat: trade every two hours, and one fight of ten minutes in which Ana does the fighting."""

    def run(*arguments, placed=True, fighter="Ana"):
        lines = [(7200 * h + 20 * i, "Eve", 30, 30, text) for h in range(6) for i, text in enumerate(TRADE)]
        lines += [(10_000 + 30 * i, fighter, -7, 12, FIGHT[i % 5]) for i in range(21)]
        lines += [(10_100, "Bo", -7, 12, "good luck")]
        lines = [(t, who, *((x, y) if placed else ("", "")), "say", "", text) for t, who, x, y, text in lines]
        code = main(["apply", "--config", config, str(write_chat(tmp_path / "new.csv", lines)), *arguments])
        return code, *capsys.readouterr()

    return run


def rankings(output):
    rows = json.loads(output)
    return [[row for row in rows if row["task"] == task] for task in ("detection", "forensics")]


@pytest.mark.parametrize(
    ("options", "grid", "span"),
    [([], "4 x 4, 30 min", "30 min"), (["--span", "3min"], "8 x 8, 3 min", "3 min")],
)
def test_the_fight_is_one_row_and_comes_first(apply, options, grid, span):
    places, players = rankings(apply("--format", "json", *options)[1])
    first = places[0]
    assert (first["grid"], first["model"], first["activity"], players[0]["grid"]) == (
        grid,
        "paper",
        "kills",
        span,
    )
    assert (first["x"], first["y"], first["messages"], first["players"]) == (-7, 12, 22, ["Ana", "Bo"])
    assert (first["start"], first["end"]) == ("2021-03-06T22:57:10+00:00", "2021-03-06T23:07:10+00:00")
    assert first["windows"] > 1 and {"potion", "focus", "pulling", "heal"} & set(first["words"])
    assert [(row["x"], row["messages"]) for row in places[1:]] == [(30, 5)] * 6
    assert [row["players"] for row in players].count(["Ana"]) == 1 and players[0]["players"] == ["Ana"]


def test_without_coordinates_it_turns_to_a_grid_of_time(apply):
    _, out, err = apply("--format", "json", placed=False)
    first = rankings(out)[0][0]
    assert (first["grid"], first["x"], first["messages"]) == ("10 min", None, 22)
    assert "no coordinates" in err


def test_volume_to_a_csv_file(apply, tmp_path):
    assert apply("--model", "volume", "--top", "2", "--out", str(tmp_path / "out.csv"))[0] == 0
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table.score) == [22, 5, 21, 5] and table.players[0] == "Ana|Bo"


def test_a_description_speaks_beside_a_model_that_has_not_beaten_the_count(
    apply, config, tmp_path, monkeypatch
):
    monkeypatch.setattr("worldchat.detection.incidents.applying.open_encoder", lambda *_: SpellingEncoder())
    settings, lines = yaml.safe_load(Path(config).read_text()), {"kills": {"sounds_like": FIGHT}}
    settings["activities"] = [{"name": "kills", "type": "kill", "sounds_like": FIGHT}]
    settings["results"] = str(shutil.copytree(settings["results"], tmp_path / "results"))
    (tmp_path / "my.yaml").write_text(json.dumps(settings))
    about = {"lines": check(Settings, settings).descriptions, "encoder": "spelling", "unavailable": None}
    write_arrays(Results(tmp_path / "results").descriptions, Scorer.learn(lines, None).arrays, about)
    places, _ = rankings(apply("--format", "json", "--config", str(tmp_path / "my.yaml"))[1])
    firsts = [(row["model"], row["match"], row["x"]) for row in places if row["rank"] == 1]
    assert firsts == [("described", "strong", -7), ("paper", "weak", -7)]


def test_a_name_cannot_steer_the_terminal(apply):
    out = apply(fighter="A\u202en\x9ba")[1]
    assert "Players that sound like kills" in out and not set(out) & set("\x9b\u202e")


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["--model", "oracle"], "paper, volume"),
        (["--activity", "raids"], "deaths, kills"),
        (["--activity", "deaths"], "has learnt deaths"),
        (["--square", "5"], "8 x 8, 3 min"),
    ],
)
def test_mistakes_name_their_cure(apply, options, cure):
    code, out, err = apply(*options)
    assert (code, out) == (1, "") and cure in err


def test_before_any_training(tmp_path, capsys):
    (tmp_path / "my.yaml").write_text(f"results: {tmp_path / 'none'}")
    assert main(["apply", "--config", str(tmp_path / "my.yaml"), "new.csv"]) == 1
    assert "worldchat run detection" in capsys.readouterr().err
