"""The labelling sheet, there and back."""

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from support import snakemake
from support.labelling import Run, chat_of, errands, read_sheet, save_sheet, talks_of, write_csv

from worldchat.errors import WorldchatError
from worldchat.results.arrays import read_arrays
from worldchat.roles.examples import RoleExamples
from worldchat.roles.sheets.choosing import choose, lots
from worldchat.roles.sheets.folder import put_sheet, users_sheets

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


def test_only_an_untouched_sheet_is_ever_replaced(tmp_path):
    assert put_sheet(tmp_path, 1, b"a") == put_sheet(tmp_path, 1, b"b") == tmp_path / "sheet-1.csv"
    assert users_sheets(tmp_path, tmp_path) == []
    (tmp_path / "sheet-1.csv").write_bytes(b"b,")
    (tmp_path / "sheet-2.csv").write_bytes(b"brought from elsewhere")
    put_sheet(tmp_path, 1, b"c")
    assert [path.read_bytes() for path in sorted(tmp_path.glob("sheet*"))] == [
        b"b,",
        b"brought from elsewhere",
        b"c",
    ]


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


def test_the_workflow_reads_a_sheet_that_is_filled_in_where_it_lies(tmp_path):
    lines = [(row["time"].isoformat(), row["speaker"], row["text"]) for row in CHAT.to_pylist()]
    write_csv(tmp_path / "chat.csv", [("time", "speaker", "text"), *lines])
    config, sheet = {"input": {"chat": ["chat.csv"]}}, tmp_path / "results/labelling/sheet-1.csv"
    first = snakemake(tmp_path, config, "write_sheet")
    assert first.returncode == 0, first.stdout
    save_sheet(sheet, filled(sheet))
    kept = sheet.read_bytes()
    second = snakemake(tmp_path, config, "write_sheet")
    assert second.returncode == 0, second.stdout
    assert sheet.read_bytes() == kept
    assert sheet.with_name("sheet-2.csv").exists()
    assert ',"trading","Bo","seller",' in (tmp_path / "results/tables/roles.csv").read_text()
