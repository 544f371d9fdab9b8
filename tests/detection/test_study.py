"""What a study reads: the worst errors and what lay near them, the sweeps' table, and the grid of the figures."""

import math

import pandas as pd
import pytest
from support import naive
from support.detection import Stages
from support.worlds import SECOND, encoded, random_world

from worldchat.config.settings import Settings, check
from worldchat.corpus.grids import Grid
from worldchat.detection.models.specs import specs_of
from worldchat.detection.summaries import (
    Surroundings,
    along,
    auc_layout,
    roc_rows,
    sensitivity,
    with_coverage,
)
from worldchat.detection.trial import trained_models
from worldchat.report.study_figures import study_figures

KILLS = [{"name": "kill", "type": "kill"}]
GRIDS = [Grid(200, 4), Grid(35), Grid(120, by_speaker=True)]


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: grid.name)
def test_errors_start_with_the_highest_negative_and_the_lowest_positive(tmp_path, grid):
    (chat, events), start = random_world(1), 1000 * SECOND
    stages = Stages(tmp_path, chat, events, specs_of(check(Settings, {"models": ["paper"]})), start, parts=3)
    stages.train(grid, KILLS)
    stages.score(grid)
    [row] = stages.evaluate(grid, KILLS)
    kills = [event for event in events if event["type"] == "kill"]
    groups = naive.paper(chat, kills, start, start, grid.span, grid.square, grid.by_speaker).values()
    for kind, positive in (("false_alarm", False), ("miss", True)):
        scores = [error["score"] for error in row["errors"] if error["kind"] == kind]
        theirs = sorted((score for score, label, _ in groups if label == positive), reverse=not positive)
        assert len(scores) > 2 and scores == sorted(scores, reverse=not positive)
        assert scores[0] == pytest.approx(theirs[0], abs=1e-5)
        assert all(min(abs(score - other) for other in theirs) < 1e-5 for score in scores)


def test_the_nearest_event_is_measured_from_the_edges_of_the_window_and_the_square():
    chat = [{"time": 0, "speaker": name, "text": "hi", "world": name, "x": 0, "y": 0} for name in "abc"]
    kills = [(95, "a", 400, 0, "a"), (105, "b", 1, 1, "a"), (118, "a", 7, -4, "a"), (9000, "a", 1, 1, "b")]
    events = [
        {"time": time * SECOND, "type": "kill", "world": world, "x": x, "y": y, "participants": [who]}
        for time, world, x, y, who in kills
    ]
    messages, happened = encoded(chat, events)
    nearest = Surroundings(happened, messages.worlds, messages.speakers).nearest
    window = {"start": 100 * SECOND, "end": 110 * SECOND, "world": "a", "square": None}
    assert nearest(window) == (0, -5, None)
    assert nearest(window | {"square": 4, "x": 0, "y": 0}) == (2, 8, math.hypot(3, 4))
    assert nearest(window | {"square": 4, "x": 0, "y": 0, "world": "b"}) == (1, 0, 0)
    assert nearest(window | {"player": "b"}) == (3, 8890, None)
    assert nearest(window | {"player": "c"}) is nearest(window | {"world": "c"}) is None


def judged(model, auc, square=None, span=30, activity="kill", **more):
    figures = {"auc": auc, "events_covered": 0.5, "roc": [1] * 141} if auc else {}
    return {"activity": activity, "model": model, "square": square, "span_s": span} | figures | more


def test_the_spread_is_over_the_variants_that_differ_only_in_their_seed():
    entry = {"name": "b", "kind": "best", "lead_time": ["0s", "1min"], "seed": [0, 1, 2]}
    [model] = check(Settings, {"models": [entry]}).models
    rows = [
        judged(name, auc) for name, auc in zip(model.variants, [0.6, 0.7, 0.8, 0.5, 0.5, None], strict=True)
    ]
    table = pd.DataFrame(sensitivity([judged("volume", 0.9), *rows], {"b": model.variants}))
    assert len(table) == 12 and set(table.model) == {"b"}
    leads = table[table.setting == "lead_time"].groupby("value").first()
    spread = leads[["seeds", "seed_mean", "seed_sd", "seed_min", "seed_max"]]
    assert list(spread.loc["0s"]) == pytest.approx([3, 0.7, 0.1, 0.6, 0.8])
    assert list(spread.loc["1min"]) == pytest.approx([2, 0.5, 0, 0.5, 0.5])


def test_every_panel_has_one_grid_whatever_the_scores():
    grids = [(4, 60), (8, 60), (6, 600)]
    rows = [judged("m", 0.5 + square / 100, square, span, name) for square, span in grids for name in "ab"]

    def drawn(rows, named=None):
        return [(row["activity"], row["square"]) for row in roc_rows(rows, "detection", named)]

    assert drawn(rows) == [("a", 6), ("b", 6)]
    assert drawn(rows[:5]) == [("a", 4), ("b", 4)]
    assert drawn(rows, {"square": 8, "span": "1min"}) == [("a", 8), ("b", 8)]
    assert [row["square"] for row in along([judged("m", 0.5, None, 60), *rows[::2]], "square", [])] == [
        4,
        8,
        None,
    ]


def test_a_figure_needs_two_values_and_shows_intervals_and_coverage():
    sweeps = {"L": {"L1": {"smoothing": 0.6}, "L2": {"smoothing": 0.9}}}
    rows = [judged(name, 0.7, 4, auc_low=0.6, auc_high=0.75) for name in ("L1", "L2", "volume")]
    rows += [row | {"square": 8, "events_covered": 0.98} for row in rows]
    figures = dict(study_figures(rows, roc_rows(rows, "detection"), sensitivity(rows, sweeps)))
    assert [name for name, figure in figures.items() if figure] == [
        "roc",
        "auc_by_square",
        "auc_by_smoothing",
    ]
    [axes] = figures["auc_by_square"].axes
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["4\n50%", "8\n98%"]
    assert [bar[:, 1].tolist() for bar in axes.collections[0].get_segments()] == [[0.6, 0.75]] * 2
    assert with_coverage(auc_layout(rows), rows)[-1] == ["8 x 8, 30 s", "events covered", "98%"]


def test_a_variant_that_an_earlier_release_kept_with_the_plain_models_is_found(tmp_path):
    specs = specs_of(check(Settings, {"models": [{"name": "L", "kind": "paper", "smoothing": 0.6}]}))
    stages, grid = Stages(tmp_path, *random_world(1), specs, 1000 * SECOND), GRIDS[1]
    stages.train(grid, KILLS)
    stages.results.models(grid.name, "only-L").rename(stages.results.models(grid.name, "quick"))
    assert [model.spec for model in trained_models(stages.results, [grid.name], specs)] == specs
