"""What earlier releases stored still opens: format 1 is from 1d0ef5e, and format 2 from a9bbe1b.

Each release made its archive, and `expected/` in it, from simulated logs. The sheets' labels are arbitrary, and were
filled in by a script.
"""

import tarfile
from pathlib import Path

import pandas as pd
import pytest
from support import python
from support.encoder import encoder_folder
from support.pages import client_of

import worldchat
from worldchat.config.settings import Settings


@pytest.fixture(params=[1, 2])
def project(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def assert_same(found, expected, but=()):
    found.to_csv(again := expected.with_name("again.csv"), index=False)
    expected = pd.read_csv(expected).drop(columns=[*but], errors="ignore")
    pd.testing.assert_frame_equal(pd.read_csv(again)[expected.columns], expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("model", ["paper", "volume", "best"])
def test_scores_are_read_without_a_rerun(project, model):
    found = worldchat.read_scores(project / "results", model, "10min", 8)
    assert_same(found, project / f"expected/detection_{model}.csv")
    found = worldchat.read_scores(project / "results", model, "3min", task="forensics")
    assert_same(found, project / f"expected/forensics_{model}.csv")


@pytest.mark.parametrize(
    ("project", "model"),
    [
        (1, "paper"),
        (1, "best"),
        *((2, kind) for kind in ("paper", "best", "described", "regression", "no_text")),
    ],
    indirect=["project"],
)
def test_a_stored_model_gives_the_same_scores(project, model):
    if model == "described":
        encoder_folder()
    chat, _ = worldchat.read_logs(project / "chat.csv")
    found = worldchat.score(worldchat.load_model(project / "models" / model), chat.head(400))
    assert_same(found, project / f"expected/stored_{model}.csv")


def test_apply_and_search_need_no_rerun(project):
    event = (project / "expected/event.txt").read_text().strip()
    for command in (["apply", "chat.csv"], ["search", event]):
        done = python(project, "worldchat", *command, "--out", "found.csv")
        assert done.returncode == 0, done.stdout
        # Since then the words have lost their fillers, the reasons are plainer, and a match is held against chance.
        changed = ["words", "reason", "match"]
        assert_same(pd.read_csv(project / "found.csv"), project / f"expected/{command[0]}.csv", but=changed)


@pytest.mark.parametrize("project", [2], indirect=True)  # The directory of format 1 lists nobody.
def test_the_roles_open_in_the_explorer(project):
    leader = pd.read_csv(project / "results/tables/directory.csv").iloc[0]
    client = client_of(Settings.model_validate({"results": str(project / "results")}))
    page = client.get("/players", query_string={"role": leader.role})
    assert page.status_code == 200 and leader.player in page.text


def test_a_run_carries_on_in_the_folder_and_keeps_the_sheet(project):
    sheet, tables = project / "results/labelling/sheet-1.csv", project / "results/tables"
    filled, before = sheet.read_bytes(), pd.read_csv(tables / "label_shares.csv")
    detected = pd.read_csv(tables / "detection.csv").query("model in ('paper', 'volume')")
    (project / "quick.yaml").write_text("{models: [paper, volume], forensics: {spans: []}}")
    done = python(project, "worldchat", "run", "detection", "roles", "--configfile", "quick.yaml")
    assert done.returncode == 0, done.stdout
    assert sheet.read_bytes() == filled
    after = pd.read_csv(tables / "label_shares.csv")
    assert before.labelled.sum() > 0
    assert after.labelled.tolist() == before.labelled.tolist()
    again = pd.read_csv(tables / "detection.csv").query("model in ('paper', 'volume')")
    assert again.auc.tolist() == pytest.approx(detected.auc.tolist(), nan_ok=True)
