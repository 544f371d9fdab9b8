"""No result depends on the parts, and a ticket changes exactly when the rows that its job reads do."""

import shutil

import numpy as np
import pytest
from support.detection import Stages
from support.survival import survival_server
from support.worlds import SECOND, encoded, random_world

from worldchat.config.settings import Settings, check
from worldchat.corpus import cutting
from worldchat.corpus.grids import Grid
from worldchat.detection.models import base
from worldchat.detection.models.specs import specs_of

DAY = 86400 * SECOND
KILLS = [{"name": "kill", "type": "kill"}, {"name": "wyrm", "type": "kill", "names": ["wyrm"]}]
DEATHS = [{"name": "death", "type": "death"}]
QUICK = specs_of(check(Settings, {"models": ["paper", "volume"]}))
BEST = specs_of(check(Settings, {"models": ["best"]}))


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return round(value, 9) if isinstance(value, float) else value


def judged(folder, world, specs, test_from, grid, activities, trained=None, **split):
    stages = Stages(folder, *world, specs, test_from, **split)
    if trained:
        shutil.copytree(trained / "models", folder / "models")
    else:
        stages.train(grid, activities)
    stages.score(grid)
    return rounded(stages.evaluate(grid, activities, [] if grid.by_speaker else [1, 20]))


@pytest.mark.parametrize("grid", [Grid(200, 4), Grid(35), Grid(120, by_speaker=True)], ids=lambda g: g.name)
@pytest.mark.parametrize(("seed", "folds", "parts"), [(0, 1, 2), (1, 3, 4), (2, 2, 17)])
def test_no_figure_hit_or_alarm_depends_on_the_parts(tmp_path, grid, seed, folds, parts):
    setting = random_world(seed), QUICK, 1000 * SECOND, grid, KILLS
    whole = judged(tmp_path / "whole", *setting, folds=folds)
    assert all(row["hits"] for row in whole)
    assert judged(tmp_path / "cut", *setting, folds=folds, parts=parts) == whole
    assert len(list((tmp_path / "cut/groups" / grid.name).iterdir())) == parts


@pytest.mark.parametrize("grid", [Grid(120, 16), Grid(300, by_speaker=True)], ids=lambda grid: grid.name)
def test_best_reads_no_more_of_the_neighbouring_parts_than_it_is_given(tmp_path, grid):
    setting = survival_server(1, days=10, deaths_an_hour=1), BEST, 8 * DAY, grid, DEATHS
    [whole] = judged(tmp_path / "whole", *setting)
    [cut] = judged(tmp_path / "cut", *setting, trained=tmp_path / "whole", parts=12)
    assert whole["auc"] > 0.6
    assert cut == whole


def test_training_in_stretches_counts_the_same(tmp_path, monkeypatch):
    variants = [{"name": "bell", "kind": "paper", "bell": 0.5}, {"kind": "paper", "participants_only": True}]
    setting = (
        random_world(1),
        specs_of(check(Settings, {"models": variants})),
        1500 * SECOND,
        Grid(90, 4),
        KILLS,
    )
    whole = judged(tmp_path / "whole", *setting)
    monkeypatch.setattr(base, "_STRETCH_ROWS", 37)
    assert judged(tmp_path / "stretches", *setting) == whole


def tickets(folder, chat, events, grid):
    """What training and the first of two parts would have on their tickets."""
    stages = Stages(folder, chat, events, QUICK, 4 * DAY, parts="auto")
    return (
        stages.reading.of_training(QUICK),
        stages.reading.of_part(stages.parts[0], grid.name, QUICK),
        stages.parts,
    )


def test_an_added_day_changes_only_the_last_part(tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "_MOST_ROWS", 40)
    chat = [
        {"time": hour * 3600 * SECOND, "speaker": "ann", "text": "hi", "x": 1, "y": 1} for hour in range(170)
    ]
    events = [{"time": 5 * SECOND, "type": "kill", "participants": ["bo", "ann"]}]
    trained, first, [kept, last] = tickets(tmp_path, chat, events, Grid(60))

    # A new word, a place that needs a wider type, and a first message from someone who was in an early event.
    more = [*chat, {"time": 7 * DAY + 3 * 3600 * SECOND, "speaker": "bo", "text": "new", "x": 0.5, "y": 1e6}]
    later = [*events, {"time": 7 * DAY, "type": "craft", "participants": ["cy"]}]
    *same, parts = tickets(tmp_path, more, later, Grid(60))
    assert same == [trained, first]
    assert parts[0] == kept and last not in parts

    # The last of these keep the words, and change only the text that an encoder would read.
    changes = [
        {"text": "ho"},
        {"x": 2},
        {"speaker": "al"},
        {"channel": "ooc"},
        {"world": "b"},
        {"text": "Hi!"},
    ]
    for row, change in [
        *((3, change) for change in changes),
        (100, {"text": "hi hi"}),
        (100, {"text": "hi."}),
    ]:
        edited = [*chat[:row], chat[row] | change, *chat[row + 1 :]]
        found = tickets(tmp_path, edited, events, Grid(60))
        assert (found[0] == trained, found[1] == first) == (row == 100, False)
    assert tickets(tmp_path, [row | {"speaker": "al"} for row in chat], events, Grid(60))[0] != trained
    assert tickets(tmp_path, chat, [events[0] | {"participants": ["ann"]}], Grid(60))[0] != trained
    # With a long span, the first part reads as far as the added day.
    assert (
        tickets(tmp_path, chat, events, Grid(2 * 86400))[1]
        != tickets(tmp_path, more, events, Grid(2 * 86400))[1]
    )


def test_the_last_days_become_a_part_once_enough_lies_before_them(monkeypatch):
    monkeypatch.setattr(cutting, "_WORTH_KEEPING", 10)
    time = np.arange(40) * DAY
    assert cutting.choose_cuts(time[:22], 10 * DAY, "auto", slow=True) == []
    assert cutting.choose_cuts(time[:25], 10 * DAY, "auto", slow=False) == []
    assert cutting.choose_cuts(time[:25], 10 * DAY, "auto", slow=True) == [20 * DAY]
    assert cutting.choose_cuts(time[:34], 10 * DAY, "auto", [20 * DAY], slow=True) == [20 * DAY]
    assert cutting.choose_cuts(time[:35], 10 * DAY, "auto", [20 * DAY], slow=True) == [20 * DAY, 30 * DAY]
    assert cutting.choose_cuts(time, 10 * DAY, 3) == [20 * DAY, 30 * DAY]


def test_a_side_knows_only_the_names_that_it_holds():
    chat = [{"time": time, "speaker": name, "text": "hi"} for time, name in enumerate("abac")]
    messages, events = encoded(chat, [{"time": 0, "type": "kill", "participants": ["c", "b"]}])
    assert messages.until(3).speakers == ["a", "b"]
    assert list(events.known_to(messages.until(3)).participants) == [1, -1]
