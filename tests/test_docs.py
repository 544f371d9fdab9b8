"""The manual matches the product: its commands run, its links lead somewhere, its settings are the code's."""

import os
import re
import runpy
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from support import ROOT

from worldchat.config.settings import Settings, check, read_config
from worldchat.detection.models.specs import specs_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The columns that outside programs rely on.
COLUMNS = {
    "ingest": "file format records messages events empty skipped duplicates rejected",
    "split": "side messages kill3 kill5 kill7",
    "detection": "activity model square span_s auc auc_low auc_high positives negatives note",
    "forensics": "activity model span_s auc p_at_5 p_at_10 p_at_15 p_at_20 p_at_30 p_at_100 note",
    "errors": "task activity model square span_s kind start score text nearest_event_s nearest_event_distance",
    "map_segments": "x y cluster region",
    "map_terms": "region rank term clarity",
    "conversations": "model id conversation",
    "grouping": "model side p_miss p_false_alarm one_to_one vi_score exact_f",
    "labelling": "task model method side accuracy",
    "predictions": "task model conversation speaker predicted",
    "roles": "conversation activity speaker role",
    "bots": "player score reasons",
    "directory": "role player share",
    "friends": "player friend kind distance",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def shell(folder, script):
    """Runs documented lines as typed, with the commands of this checkout."""
    commands = f"""
        worldchat() {{ "{sys.executable}" -m worldchat "$@"; }}
        snakemake() {{ "{sys.executable}" -m snakemake "$@" --snakefile "{ROOT}/Snakefile"; }}
    """
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    done = subprocess.run(
        ["bash", "-ec", commands + script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_default_run_and_the_commands_that_follow_it(tmp_path):
    assert shell(tmp_path, blocks("README.md", "sh")[0].rpartition(".venv/bin/")[2]).endswith(
        "The report is results/report/index.html\n"
    )
    results = tmp_path / "results"
    tables = {path.stem: pd.read_csv(path) for path in (results / "tables").glob("*.csv")}
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(tables[name]) and len(tables[name]), name
    assert all((table["data"] == "simulated").all() for table in tables.values())
    assert all("Simulated" in path.read_text() for path in (results / "tables").glob("*.tex"))
    assert tables["detection"].auc.max() < 0.98
    made = {path.name for folder in ("tables", "figures") for path in (results / folder).iterdir()}
    for page in ("methods", "outputs"):
        assert set(re.findall(r"`(\w+\.(?:csv|tex|pdf))`", (ROOT / f"docs/{page}.md").read_text())) <= made

    (tmp_path / "new_logs").mkdir()
    lines = (results / "simulated/chat.csv").read_text().splitlines(keepends=True)
    (tmp_path / "new_logs/chat.csv").write_text("".join(lines[:2000]))
    assert "2003-07-01" in shell(tmp_path, blocks("docs/admin.md", "sh")[1])
    assert len(pd.read_csv(tmp_path / "story.csv"))
    assert len(pd.read_csv(tmp_path / "incidents.csv")) > 50

    assert "events covered" in (results / "tables/detection_auc.tex").read_text()


def test_the_study_is_a_config_of_seven_variants():
    assert len(specs_of(check(Settings, yaml.safe_load(blocks("docs/research.md", "yaml")[0])))) == 7


@pytest.mark.slow
def test_the_model_of_ones_own_runs_as_documented(tmp_path):
    (tmp_path / "my_models.py").write_text(blocks("docs/research.md", "python")[0])
    (tmp_path / "my.yaml").write_text("{detection: {grids: [{span: 5h}]}, forensics: {spans: []}}")
    shell(tmp_path, blocks("docs/research.md", "sh")[0])
    compared = pd.read_csv(tmp_path / "results/tables/comparisons.csv")
    assert compared.query("model == 'mine' and other == 'paper'").difference.notna().sum() == 3


def test_two_commands_lead_from_a_folder_to_a_report(tmp_path):
    (tmp_path / "logs").mkdir()
    lines = [
        f"[10:{minute:02}:00] [Server thread/INFO]: <P{minute % 3}> word{minute % 7}\n"
        for minute in range(50)
    ]
    (tmp_path / "logs/2024-01-05-1.log").write_text("".join(lines))
    printed = shell(tmp_path, blocks("README.md", "sh")[2])
    assert "50 messages" in (tmp_path / re.search("The report is (.*)", printed)[1]).read_text()
    assert "2024-01-05" in printed.partition("The report is")[2]


def test_the_python_example_runs(capsys):
    exec(blocks("docs/research.md", "python")[1], {})
    assert "better than message count" in capsys.readouterr().out


def test_the_settings_page_and_config_yaml_hold_the_codes_defaults():
    page = runpy.run_path(str(ROOT / "docs/make_settings.py"))["page"]()
    assert (ROOT / "docs/settings.md").read_text() == page, "run docs/make_settings.py"
    assert check(Settings, read_config(ROOT / "config.yaml")).model_dump() == Settings().model_dump()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
