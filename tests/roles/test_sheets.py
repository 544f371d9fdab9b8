"""The labelling sheet, there and back."""

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from support import snakemake
from support.labelling import Run, chat_of, errands, read_sheet, save_sheet, talks_of, write_csv

from worldchat.config.settings import check_config
from worldchat.errors import WorldchatError
from worldchat.results.arrays import read_arrays
from worldchat.roles.examples import RoleExamples
from worldchat.roles.sheets.contents import choose, lots
from worldchat.roles.sheets.folder import Sheets

CONVERSATIONS = [lines for lines, _ in errands(60)]
CHAT = chat_of(CONVERSATIONS, first=10)
UP_TO_SHEET = "labels", "learn", "assign", "sheet"


def filled(path, conversations=8):
    """Roles alone, as someone in a hurry types them."""
    rows = read_sheet(path)
    for row in rows[: 3 * conversations]:
        row["role"] = {"Ann": "Buyer ", "Bo": "seller", "": ""}[row["speaker"]]
    return rows


def labelled_ids(run, chat=CHAT):
    return sorted(chat["id"].take(RoleExamples.load(run["examples"]).rows).to_pylist())


def ids_in(rows):
    return sorted(row["message"].removeprefix("id:") for row in rows if row["role"])


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path, CHAT, sheet_size=12)(*UP_TO_SHEET)


def test_a_sheet_shows_text_as_text(tmp_path):
    run = Run(tmp_path, chat_of([[("=Ann", "=1+1"), ("Bo", 'café, "two"\nlines')]]))(*UP_TO_SHEET)
    rows = read_sheet(run.sheets / "sheet-1.csv")
    assert [(row["speaker"], row["text"]) for row in rows[:2]] == [
        ("'=Ann", "'=1+1"),
        ("Bo", 'café, "two"\nlines'),
    ]
    assert (run.sheets / "sheet-1.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_filled_sheet_teaches_and_only_its_random_share_scores(run):
    sheet = run.sheets / "sheet-1.csv"
    assert "seller" not in {row["role"] for row in run.rows("roles")}
    rows = filled(sheet)
    assert all(("Guess" in row["hint"]) == (row["drawn"] == "picked") for row in rows)
    save_sheet(sheet, rows)
    kept = sheet.read_bytes()
    run()
    assert sheet.read_bytes() == kept
    assert [(row["activity"], row["role"]) for row in run.rows("roles")] == [
        ("trading", "buyer"),
        ("trading", "seller"),
    ] * 60
    drawn = {row["conversation"] for row in rows if row["role"] and row["drawn"] == "random"}
    assert len(drawn) == 2
    assert {row["conversation"] for row in run.rows("predictions")} == drawn
    assert {row["side"] for row in run.rows("labelling") if row["accuracy"]} == {"test"}
    assert not read_arrays(run["assigned"])[1]["validated"]
    following = [row["message"].removeprefix("id:") for row in read_sheet(run.sheets / "sheet-2.csv")]
    assert len(following) == 36
    assert not set(following) & set(ids_in(rows))


@pytest.mark.parametrize("form", ["semicolons", "sorted", "workbook", "moved", "copied"])
def test_a_sheet_is_read_however_it_was_saved(run, form, caplog):
    rows = filled(run.sheets / "sheet-1.csv")
    if form == "workbook":
        book = openpyxl.Workbook()
        for cells in [[*rows[0]], *([*row.values()] for row in rows)]:
            book.active.append(cells)
        book.save(run.sheets / "sheet-1.xlsx")
    if form in ("moved", "copied"):
        save_sheet(run.labels / "mine.csv", rows)
    if form in ("semicolons", "sorted", "copied"):
        order = sorted(rows, key=lambda row: row["text"]) if form == "sorted" else rows
        save_sheet(run.sheets / "sheet-1.csv", order, delimiter=";" if form == "semicolons" else ",")
    assert labelled_ids(run("labels")) == ids_in(rows)
    assert RoleExamples.load(run["examples"]).labels["role"].tolist() == ["buyer", "seller"] * 8
    assert not caplog.text


def test_labels_stay_with_their_messages_when_logs_are_added_and_regrouped(run):
    rows = filled(run.sheets / "sheet-1.csv")
    save_sheet(run.sheets / "sheet-1.csv", rows)
    longer = pa.concat_tables([chat_of([[("Bo", "first"), ("Cy", "second")]] * 10), CHAT])
    again = Run(run.folder, longer, found=np.arange(len(longer)) // 3)(*UP_TO_SHEET)
    assert labelled_ids(again, longer) == ids_in(rows)
    assert RoleExamples.load(again["examples"]).labels["role"].tolist() == ["buyer", "seller"] * 8


def test_labels_of_messages_that_are_gone_are_reported(run, caplog):
    save_sheet(run.sheets / "sheet-1.csv", filled(run.sheets / "sheet-1.csv"))
    other = Run(run.folder, chat_of(CONVERSATIONS[:3]))("labels")
    assert len(RoleExamples.load(other["examples"])) == 0
    assert "sheet-1.csv, line 2: no message has the id" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [(1, "line 3: 'crafting' contradicts 'trading'"), (2, "line 4: this label is beside no message")],
)
def test_a_misplaced_label_names_its_line(run, row, message):
    rows = read_sheet(run.sheets / "sheet-1.csv")
    rows[0]["activity"], rows[row]["activity"] = "trading", "crafting"
    save_sheet(run.sheets / "sheet-1.csv", rows)
    with pytest.raises(WorldchatError, match=message):
        run("labels")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_only_an_untouched_sheet_of_the_same_results_is_ever_replaced(tmp_path):
    ours, theirs = (Sheets(tmp_path / "labels", tmp_path / name / "labelling") for name in "ab")
    assert ours.put(1, b"a") == ours.put(1, b"b") == tmp_path / "labels/sheet-1.csv"
    assert (ours.filled(), ours.next_number(), theirs.next_number()) == ([], 1, 2)
    theirs.put(1, b"waits")
    (ours.labels / "sheet-1.csv").write_bytes(b"b,")
    (ours.labels / "verdicts.csv").write_bytes(b"v")
    ours.put(1, b"c")
    expected = {"sheet-1.csv": b"b,", "sheet-2.csv": b"waits", "sheet-3.csv": b"c", "verdicts.csv": b"v"}
    assert contents(ours.labels) == expected
    assert ours.filled() == [ours.labels / "sheet-1.csv"]


def test_sheets_in_the_results_are_copied_once_and_over_nothing(tmp_path):
    sheets = Sheets(tmp_path / "labels", tmp_path / "labelling")
    for name in ("labels/sheet-1.csv", "labelling/sheet-1.csv", "labelling/sheet-2.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    old = contents(sheets.in_results)
    assert "copied" in sheets.copy_old()
    copies = {"old-sheet-1.csv": old["sheet-1.csv"], "sheet-2.csv": old["sheet-2.csv"]}
    assert contents(sheets.labels) == {"sheet-1.csv": b"labels/sheet-1.csv"} | copies
    (sheets.labels / "old-sheet-1.csv").unlink()
    (sheets.labels / "sheet-2.csv").write_text("edited")
    assert not sheets.copy_old()
    assert [path.read_text() for path in sheets.filled()] == ["labels/sheet-1.csv", "edited"]
    assert contents(sheets.in_results) == old


@pytest.mark.parametrize("labels", ["fixed", "fixed/absent"])
def test_a_read_only_labels_folder_is_left_alone(tmp_path, labels):
    (tmp_path / "fixed").mkdir(0o555)
    sheets = Sheets(tmp_path / labels, tmp_path / "labelling")
    sheet = sheets.put(1, b"a")
    sheet.write_text("filled")
    assert (sheets.copy_old(), sheets.filled(), sheet.parent) == ("", [sheet], sheets.in_results)
    assert not any((tmp_path / "fixed").iterdir())


def test_the_labels_lie_beside_the_config_that_names_the_logs(tmp_path):
    logs, extra = tmp_path / "other/my.yaml", tmp_path / "extra.yaml"
    logs.parent.mkdir()
    logs.write_text("input: {chat: [logs]}")
    extra.write_text("seed: 1")
    real = {"input": {"chat": ["logs"]}}
    for values, files, folder in [
        (real, [extra, logs, extra], tmp_path / "other/labels"),
        (real, [], "labels"),
        ({}, [extra], tmp_path / "labels/simulated"),
        ({"input": {"labels": "typed"}}, [logs], "typed"),
    ]:
        assert str(check_config(values, files).input.labels_folder) == str(folder)


def test_a_sheet_about_other_logs_with_the_same_ids_teaches_nothing(run):
    save_sheet(run.sheets / "sheet-1.csv", filled(run.sheets / "sheet-1.csv"))
    others = chat_of([[("Ann", "hi"), ("Bo", "yo")]] * len(CONVERSATIONS))
    for chat, taught in [
        (others.set_column(0, "id", CHAT["id"]), 0),
        (CHAT.set_column(1, "time", others["time"]), 8),
    ]:
        assert len(RoleExamples.load(Run(run.folder, chat)("labels")["examples"])) == taught


def test_the_random_share_owes_nothing_to_the_model():
    messages = talks_of([[("Ann", "a")]] * 2000).messages
    lot, everyone = lots(messages, np.arange(2000), seed=0), np.ones(2000, bool)
    assert np.histogram(lot, 4, (0, 1))[0] == pytest.approx([500] * 4, abs=70)
    assert (lots(messages, np.arange(2000), seed=1) != lot).all()
    worth, guess = np.arange(2000.0), np.arange(2000) % 2
    first, second = (choose(lot, own, guess, everyone, 40) for own in (worth, worth[::-1]))
    assert [at_random for _, at_random in first] == [False, False, False, True] * 10
    assert first[3::4] == second[3::4]
    assert min(one for one, at_random in first if not at_random) > 1900


@pytest.mark.slow
def test_the_workflow_reads_a_sheet_that_is_filled_in_where_it_lies(tmp_path):
    lines = [(row["time"].isoformat(), row["speaker"], row["text"]) for row in CHAT.to_pylist()]
    write_csv(tmp_path / "chat.csv", [("time", "speaker", "text"), *lines])
    config, sheet = {"input": {"chat": ["chat.csv"]}}, tmp_path / "labels/sheet-1.csv"
    first = snakemake(tmp_path, config, "summarise_roles")
    assert first.returncode == 0, first.stdout
    save_sheet(sheet, filled(sheet))
    kept = sheet.read_bytes()
    second = snakemake(tmp_path, config, "summarise_roles")
    assert second.returncode == 0, second.stdout
    assert sheet.read_bytes() == kept
    assert sheet.with_name("sheet-2.csv").exists()
    assert ',"trading","Bo","seller",' in (tmp_path / "results/tables/roles.csv").read_text()
