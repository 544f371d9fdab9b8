import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score
from support import naive
from support.worlds import SECOND, random_world

import worldchat

KILL = {"name": "kill", "type": "kill"}
EPOCH = pd.Timestamp("2020-01-01", tz="UTC")


def frame(rows):
    """As an analyst has it: no ids, in any order."""
    table = pd.DataFrame(rows)
    return table.assign(time=EPOCH + pd.to_timedelta(table.time, unit="us")).iloc[::-1]


def sides(seed=0):
    chat, events = random_world(seed)
    chat = [row for row in chat if row["x"] is not None]
    events = [row for row in events if row["x"] is not None and row["type"] == "kill"]
    early = [[row for row in rows if row["time"] < 1500 * SECOND] for rows in (chat, events)]
    late = [[row for row in rows if row["time"] >= 1500 * SECOND] for rows in (chat, events)]
    return chat, events, [*map(frame, early)], [*map(frame, late)]


@pytest.mark.parametrize(("task", "square"), [("detection", 4), ("forensics", None)])
def test_frames_give_the_naive_scores_and_scikit_learns_auc(task, square, tmp_path):
    chat, events, early, late = sides()
    worldchat.save_model(
        worldchat.train(*early, KILL, "2min", square, task=task, model="paper"), tmp_path / "m"
    )
    scored = worldchat.score(worldchat.load_model(tmp_path / "m"), *late)
    expected = naive.paper(chat, events, 1500 * SECOND, 1500 * SECOND, 120, square, task == "forensics")
    scores, labels, _ = zip(*expected.values(), strict=True)
    assert sorted(scored.score) == pytest.approx(sorted(scores))
    assert worldchat.evaluate(scored).auc[0] == pytest.approx(
        roc_auc_score(labels, pd.Series(scores).round(9))
    )


def test_arrow_and_normalised_tables_give_the_same():
    *_, early, late = sides()
    model = worldchat.train(*early, KILL, "2min", model="paper")
    expected = worldchat.score(model, *late)
    assert worldchat.score(model, *map(pa.Table.from_pandas, late)).equals(expected)
    assert worldchat.score(model, *worldchat.read_logs(*late)).equals(expected)


def test_short_spellings_and_scores_from_a_csv_file_give_the_same(tmp_path):
    *_, early, late = sides()
    expected = worldchat.score(worldchat.train(*early, KILL, "2min", model="paper"), *late)
    model = worldchat.train(*early, "kill", pd.Timedelta(minutes=2), model="paper")
    assert worldchat.score(model, *late).equals(expected)
    expected.to_csv(tmp_path / "scored.csv")
    again = pd.read_csv(tmp_path / "scored.csv")
    assert worldchat.evaluate(again).auc[0] == pytest.approx(worldchat.evaluate(expected).auc[0], abs=0.01)


def test_mistakes_are_named(tmp_path):
    *_, early, late = sides()
    model = worldchat.train(*early, KILL, "2min", model="volume")
    (tmp_path / "notes.txt").touch()
    for mistake, message in [
        (lambda: worldchat.train(*early, KILL, 120, model="paper"), "s, min, h or d"),
        (
            lambda: worldchat.train(*early, KILL | {"type": "raid"}, "2min", model="paper"),
            "No group is positive",
        ),
        (lambda: worldchat.evaluate(worldchat.score(model, late[0])), "no labels"),
        (lambda: worldchat.evaluate(pd.DataFrame({"score": [1], "label": [True]})), "lack activity"),
        (lambda: worldchat.score(late[0], model), "a model first"),
        (lambda: worldchat.score(model, late[0].drop(columns="text")), "text"),
        (lambda: worldchat.save_model(model, tmp_path), "not a stored model"),
        (lambda: worldchat.read_scores(tmp_path, "paper", "2min"), "holds no detection"),
    ]:
        with pytest.raises(worldchat.WorldchatError, match=message):
            mistake()
    assert (tmp_path / "notes.txt").exists()


def test_saving_replaces_a_stored_model_and_no_file_of_the_users(tmp_path):
    early = sides()[2]
    paper, volume = (worldchat.train(*early, KILL, "2min", model=kind) for kind in ("paper", "volume"))
    for about in ('{"name": "my site"}', "[1]", "notes", '{"format_version": 2, "arrays": [], "about": {}}'):
        (tmp_path / "about.json").write_text(about)
        for mistake in (
            lambda: worldchat.save_model(paper, tmp_path),
            lambda: worldchat.load_model(tmp_path),
        ):
            with pytest.raises(worldchat.WorldchatError, match="not a stored model"):
                mistake()
        assert (tmp_path / "about.json").read_text() == about

    worldchat.save_model(paper, folder := tmp_path / "model")
    theirs = [folder / "notes.txt", folder / "mine.npy", folder / "old/a", tmp_path / ".partial-model/a"]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    worldchat.save_model(volume, folder)
    assert worldchat.load_model(folder).spec["kind"] == "volume"
    assert {path.name for path in folder.iterdir()} == {"about.json", "notes.txt", "mine.npy", "old"}
    theirs.append(folder / "vocabulary.npy")
    theirs[-1].write_text("mine")
    with pytest.raises(worldchat.WorldchatError, match="in the way"):
        worldchat.save_model(paper, folder)
    assert all(path.read_text() == "mine" for path in theirs)


def test_every_public_name_is_there_and_documented():
    assert all(getattr(worldchat, name).__doc__ for name in worldchat.__all__)
