"""Every table format, in the forms that people save it."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import shared
from support.tables import at, load, load_bytes, said, stamp, write_csv

from worldchat.errors import WorldchatError
from worldchat.logs import lines
from worldchat.logs.normalising import read_logs

CLEAN = f"time,speaker,text,x,y\n{stamp(0)},Zoë,café,1.5,-2\n{stamp(5)},007,go on,1200.25,\n"
ROWS = [(0, "Zoë", "café", 1.5, -2), (5, "007", "go on", 1200.25, None)]
COLUMNS = ("speaker", "text", "x", "y")
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
PACKERS = [gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
FORMS = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "windows": CLEAN.replace("\n", "\r\n"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", ", ").replace("go on", '"go on"'),
    "decimal commas": "sep=;\n" + SEMICOLONS,
    "grouped digits": SEMICOLONS.replace("1200", "1.200").replace("-2\n", "\u22122\n"),
    "grouped by commas": CLEAN.replace("1200.25,", '"1,200.25",n/a'),
    "titles and empty rows": "Chat, week 10\n\n" + CLEAN.replace("\n", "\n,,,,\n  \n\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "usual names": CLEAN.replace("time,speaker,text,x,y", " Timestamp (UTC),PLAYER,Message ,pos_x,Pos Z"),
    "date and clock": CLEAN.replace("time", "Date,Time").replace(" 10:", ",10:"),
    "sqlcmd": CLEAN.replace("x,y\n", "x,y\n----,-------,----,-,-\n").replace(",\n", ",NULL\n")
    + "\n(2 rows affected)\n",
    "psql": " " + CLEAN.replace(",", "| ").replace("y\n", "y\n-----+-----+---\n") + "(2 rows)\n",
    "totals": CLEAN.replace("y\n", "y\n,,,-,-\n") + "Total,,,1201.75,-2\n",
    "zeros from a crash": CLEAN.replace("-2\n", "-2\n" + "\0" * 500),
    "joined files": "\ufeff" + CLEAN.replace("-2\n", "-2\n\ufefftime,speaker,text,x,y\n"),
    "separate accents": CLEAN.replace("ë", "e\u0308").replace("é", "e\u0301"),
    **{f"packed {number}": pack(CLEAN.encode()) for number, pack in enumerate(PACKERS)},
}


def rejected(logs):
    return [(row["line"], row["reason"]) for row in logs.rejected.to_pylist()]


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_equal_the_clean_file(tmp_path, form):
    logs = load_bytes(tmp_path, FORMS[form], max_rejected=0)
    assert said(logs, COLUMNS) == ROWS
    assert logs.chat["id"] == load_bytes(tmp_path, CLEAN).chat["id"]


def test_an_archive_is_known_by_its_content(tmp_path):
    assert said(load_bytes(tmp_path, CLEAN, "unpacked.csv.gz"), COLUMNS) == ROWS


def random_rows(seed, count=120):
    draw = random.Random(seed)
    bits = [
        "a",
        "NA",
        "1e3",
        " ",
        ",",
        ";",
        "\t",
        '"',
        '""',
        "\n",
        "\\",
        "é",
        "😀",
        "|",
        "'",
        "{",
        "]",
        "null",
    ]

    def words(longest):
        return "".join(draw.choices(bits, k=draw.randrange(longest))) + draw.choice('w"7')

    return [
        (n // 2, "p" + words(3), words(8), draw.randint(-99, 99) / 4, draw.randint(0, 9))
        for n in range(count)
    ]


def save(kind, rows, path):
    header = ("time", *COLUMNS)
    records = [dict(zip(header, (at(row[0]).replace(tzinfo=None), *row[1:]), strict=True)) for row in rows]
    if kind in ("csv", "tsv", "quoted"):
        quoting = csv.QUOTE_ALL if kind == "quoted" else csv.QUOTE_MINIMAL
        write_csv(path, rows, header, delimiter="\t" if kind == "tsv" else ",", quoting=quoting)
    elif kind == "jsonl":
        path.write_text("".join(json.dumps(record, default=str) + "\n" for record in records))
    elif kind == "json":
        path.write_text(json.dumps(records, default=str, indent=1))
    elif kind == "parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    else:
        book = openpyxl.Workbook()
        book.active.append(["Notes"])
        sheet = book.create_sheet()
        for row in [["A title"], [], header, *(list(record.values()) for record in records)]:
            sheet.append(row)
        book.save(path)
    return path


KINDS = ("csv", "tsv", "quoted", "jsonl", "json", "parquet", "xlsx")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("block", [200, 1 << 22])
def test_random_logs_are_read_back(tmp_path, monkeypatch, kind, block):
    monkeypatch.setattr(lines, "BLOCK", block)
    rows = random_rows(f"{kind}{block}")
    assert said(load(save(kind, rows, tmp_path / "log"), max_rejected=0), COLUMNS) == rows


@pytest.mark.parametrize("kind", [*KINDS, "gzip"])
def test_damaged_files_end_in_results_or_clear_errors(tmp_path, kind):
    draw = random.Random(kind)
    path = save("csv" if kind == "gzip" else kind, random_rows(0, 8), tmp_path / "log")
    whole = gzip.compress(path.read_bytes()) if kind == "gzip" else path.read_bytes()
    for _ in range(25):
        data = bytearray(whole)
        for _ in range(draw.randint(1, 4)):
            start = draw.randrange(len(data) + 1)
            junk = draw.choice(
                [b"", b'"', b"\r", b"\n", b"\0", b"[", b"9" * 30, b"\\ud800", draw.randbytes(3)]
            )
            data[start : start + draw.choice([0, len(junk), 20])] = junk
        try:
            load_bytes(tmp_path, bytes(data), "log", max_rejected=1).chat.validate(full=True)
        except WorldchatError as error:
            assert str(path) in str(error)


@pytest.mark.parametrize("block", [60, 1 << 22])
def test_a_broken_row_costs_only_its_own_line(tmp_path, monkeypatch, block):
    monkeypatch.setattr(lines, "BLOCK", block)
    rows = [
        'a,"two\nlines"',
        'b,"never closed',
        "c,one,too many",
        'd,"go" he said',
        "e",
        ",nobody",
        "f,",
        'g,6" tall',
    ]
    content = (
        "time,speaker,text\n" + "".join(f"{stamp(n)},{row}\n" for n, row in enumerate(rows)) + "soon,h,late\n"
    )
    logs = load_bytes(tmp_path, content + f'{stamp(9)},i,"a \\"b\\", c"\n', max_rejected=1)
    assert said(logs) == [
        (0, "a", "two\nlines"),
        (3, "d", '"go" he said'),
        (7, "g", '6" tall'),
        (9, "i", 'a "b", c'),
    ]
    assert rejected(logs) == [
        (4, "a quote is not closed"),
        (5, "the header has 3 columns, but this row has 4"),
        (7, "the header has 3 columns, but this row has 2"),
        (8, "there is no speaker"),
        (11, "the time is unreadable"),
    ]
    assert logs.files[0].account.empty == 1


def test_json_lines_with_changing_keys_and_types(tmp_path):
    records = [
        f'{{"time": "{stamp(0)}", "author": {{"name": 7}}, "text": 1e3}}',
        '{"time": ',
        f'{{"time": {at(1).timestamp()}, "author": {{"name": "b"}}, "text": "half \\ud83d", "channel": "guild"}}',
        f'{{"time": "{stamp(2)}", "type": "kill", "participants": ["a|b", 7]}}',
    ]
    logs = load_bytes(tmp_path, "\n".join(records), "log.jsonl", max_rejected=1)
    assert said(logs, ("speaker", "text", "channel")) == [
        (0, "7", "1e3", None),
        (1, "b", "half \ufffd", "guild"),
    ]
    assert logs.events["participants"].to_pylist() == [["a|b", "7"]]
    assert rejected(logs) == [(2, "not a JSON object")]


def parties(tmp_path, cells, header="party", speakers=("a",)):
    events = write_csv(
        tmp_path / "e.csv", [(n, "kill", c) for n, c in enumerate(cells)], ("time", "event", header)
    )
    logs = load(write_csv(tmp_path / "c.csv", [(0, name, "hi") for name in speakers]), events=events)
    return logs.events["participants"].to_pylist()


@pytest.mark.parametrize(
    ("header", "columns"), [(("Killer", "victim_name"), {}), (("a", "b"), {"participants": ["a", "b"]})]
)
def test_participants_in_a_column_each(tmp_path, header, columns):
    rows = [(0, "kill", "Doe, Jo", "Bo"), (1, "kill", "NULL", "Ann"), (2, "kill", "", "")]
    events = write_csv(tmp_path / "e.csv", rows, ("time", "type", *header))
    logs = load(write_csv(tmp_path / "c.csv", [(0, "Bo", "hi")]), events=events, columns=columns)
    assert logs.events["participants"].to_pylist() == [["Doe, Jo", "Bo"], ["Ann"], []]


def test_a_formatted_message_of_telegram_is_its_text(tmp_path):
    texts = ["a|b", ["see ", {"type": "bold", "text": "this"}, "!"]]
    messages = [{"date": "2024-01-01T10:00:00", "from": "Ann", "text": text} for text in texts]
    (tmp_path / "result.json").write_text(json.dumps({"name": "a group", "messages": messages}, indent=1))
    assert load(tmp_path / "result.json").chat["text"].to_pylist() == ["a|b", "see this!"]


def test_participants_in_every_spelling(tmp_path):
    pairs = [
        "Ann| Bo ||",
        "Ann, Bo",
        "Ann;Bo",
        "Ann\nBo",
        "Ann、Bo",
        "{Ann,Bo}",
        "[Ann, Bo]",
        "('Ann', 'Bo')",
    ]
    assert parties(tmp_path, pairs) == [["Ann", "Bo"]] * len(pairs)
    cells = {
        "": [],
        "[]": [],
        "NULL": [],
        "{Ann}": ["Ann"],
        '["a|b", "c"]': ["a|b", "c"],
        "['a', \"o'b\"]": ["a", "o'b"],
        "[clan]a|b": ["[clan]a", "b"],
        '{Ann,"Bo Peep"}': ["Ann", "Bo Peep"],
    }
    assert parties(tmp_path, cells) == list(cells.values())


def test_a_name_with_a_separator_stays_whole(tmp_path):
    assert parties(tmp_path, ["Doe, Jo", "Doe, Jo; Ann"]) == [["Doe, Jo"], ["Doe, Jo", "Ann"]]
    assert parties(tmp_path, ["Doe, Jo"], header="player") == [["Doe, Jo"]]
    spoken = parties(tmp_path, ["Ann, Doe, Jo", "red|Cy|Ann", "{Di}"], speakers=["Doe, Jo", "red|Cy", "{Di}"])
    assert spoken == [["Ann", "Doe, Jo"], ["red|Cy", "Ann"], ["{Di}"]]


@pytest.mark.parametrize("null", ["NULL", "\\N", "(null)"])
def test_a_databases_null_is_empty_in_optional_columns(tmp_path, null):
    header = ("time", "speaker", "text", "world", "channel", "recipient", "id", "x")
    logs = load(
        write_csv(tmp_path / "c.csv", [(0, *[null] * 7), (1, "a", "b", "NA", "", "None", null, 1)], header)
    )
    assert said(logs, header[1:6]) == [(0, null, null, None, None, None), (1, "a", "b", "NA", None, "None")]
    assert null not in logs.chat["id"].to_pylist()


def test_a_row_with_a_null_keeps_the_id_that_the_first_release_gave_it(tmp_path):
    logs = load_bytes(tmp_path, f"time,speaker,text,recipient\n{stamp(0)},a,b,NULL\n{stamp(1)},a,b,c\n")
    assert logs.chat["id"].to_pylist() == ["kuujsakgbu4z4", "hdxxyaeoagrko"]


@pytest.mark.parametrize("block", [300, 1 << 22])
@pytest.mark.parametrize("separator", "\t,")
def test_two_stray_quotes_swallow_no_rows(tmp_path, monkeypatch, separator, block):
    monkeypatch.setattr(lines, "BLOCK", block)
    texts = [{10: '"so it begins', 90: 'he is 6 2"'}.get(n, f"line {n}") for n in range(100)]
    rows = [("time", "speaker", "text"), *((stamp(n), "a", text) for n, text in enumerate(texts))]
    logs = load_bytes(tmp_path, "".join(separator.join(row) + "\n" for row in rows))
    if separator == ",":
        assert rejected(logs) == [(12, "a quote is not closed")]
        del texts[10]
    assert logs.chat["text"].to_pylist() == texts
    assert "line 12: a quote opens here and closes on line 92" in logs.warnings[0]


def test_a_quoted_message_may_hold_lines_like_rows(tmp_path):
    texts = ["meet at\n1,2,3\n4,5,6\n7,8,9\nsoon", f"look\n{stamp(5)},b,I never said this"]
    logs = load(write_csv(tmp_path / "c.csv", [(n, "a", text) for n, text in enumerate(texts)]))
    assert logs.chat["text"].to_pylist() == texts
    assert ["line 7" in warning and "one cell" in warning for warning in logs.warnings] == [True]


def test_empty_lines_never_reach_python(tmp_path, monkeypatch):
    monkeypatch.setattr("worldchat.logs.delimited._Rows._split", None)
    assert said(load_bytes(tmp_path, CLEAN + "\n \r\n,,\n" * 100), COLUMNS) == ROWS


def test_json_in_other_shapes(tmp_path):
    rows = [{"time": stamp(n), "speaker": "a", "text": str(n)} for n in range(2)]
    for document in (
        json.dumps({"emotes": [{"code": "x"}, 7], "data": {"comments": rows}, "more": []}),
        json.dumps({"title": "caves", "comments": rows}, indent=2),
        "\n".join(json.dumps({"page": [row]}) for row in rows),
        "\n".join(json.dumps(row, indent=2) for row in rows),
    ):
        assert said(load_bytes(tmp_path, document, "log.json", max_rejected=0)) == [
            (0, "a", "0"),
            (1, "a", "1"),
        ]


def test_a_message_that_a_workbook_took_for_a_formula(tmp_path):
    rows = [(0, "a", "=D nice", 1, 2), (1, "=b=", "ok", 1, 2)]
    assert said(load(save("xlsx", rows, tmp_path / "log")), COLUMNS) == rows


def test_unusual_columns_need_the_setting(tmp_path):
    path = write_csv(tmp_path / "c.csv", [(0, "a", "hi", "say")], ("time", "Toon", "Words", "type"))
    with pytest.raises(
        WorldchatError, match=r"c\.csv: there is no column for `speaker` or `text`.*Toon.*columns:"
    ):
        load(path)
    assert said(load({"path": path, "columns": {"text": "words"}}, columns={"speaker": "Toon"})) == [
        (0, "a", "hi")
    ]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_cut_archive_is_an_error(tmp_path, pack):
    packed = pack(write_csv(tmp_path / "c.csv", [(n, "a", n**3) for n in range(5000)]).read_bytes())
    for end in (len(packed) // 2, -2):
        with pytest.raises(WorldchatError, match=r"cut\.csv\.z: the archive is truncated"):
            load_bytes(tmp_path, packed[:end], "cut.csv.z")


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("a.csv", f"time,speaker,text\n{stamp(0)},a,{'x' * (1 << 20)}\n", "line 2: the line is over 1 MiB"),
        (
            "a.jsonl",
            '{"time":1,"speaker":"a","text":"b"}\n{"a":' + "[" * 64 + "]" * 64 + "}",
            "line 2: .*deeper than 64",
        ),
        ("a.jsonl", '{"a":' + "[" * 100_000, "line 1: .*deeper than 64"),
        ("a.json", '[{"time":1,"speaker":"a","text":"b"},\n{"a":' + "[" * 9999, "line 2: .*deeper than 64"),
        (
            "a.csv",
            f"time,type,participants\n{stamp(0)},kill,{'a|' * 10_001}\n",
            "line 2: .*over 10,000 participants",
        ),
    ],
    ids=["line", "depth", "endless depth", "depth in a list", "party"],
)
def test_limits(tmp_path, name, content, fault):
    with pytest.raises(WorldchatError, match=fault):
        load_bytes(tmp_path, content, name)


def test_brackets_in_text_are_no_depth(tmp_path):
    content = json.dumps({"time": stamp(0), "speaker": "a", "text": '"' + "[" * 99})
    assert said(load_bytes(tmp_path, content)) == [(0, "a", '"' + "[" * 99)]


def test_too_many_rejected_rows_stop_the_run_without_secrets(tmp_path):
    content = f"time,speaker,text\n{stamp(0)},a,b\nlater,10.1.2.3:99 [U:1:42],/login hunter2\n"
    with pytest.raises(WorldchatError, match=r"(?s)1 of 2 records.*max_rejected.*line 3") as error:
        load_bytes(tmp_path, content)
    assert "later,[address] [account],/login [arguments]" in str(error.value)


def test_tables_in_memory_equal_files(tmp_path):
    frame = pd.read_csv(
        io.StringIO(CLEAN), dtype={"speaker": "category"}, parse_dates=["time"], index_col="time"
    )
    events = pa.table({"time": [at(7)], "type": ["kill"], "participants": [["Zoë"]]})
    chat, placed = read_logs(frame, events)
    assert chat.equals(load_bytes(tmp_path, CLEAN).chat)
    assert placed.select(["x", "y"]).to_pylist() == [{"x": 1.5, "y": -2}]
    mixed = pd.DataFrame({"time": [stamp(0), stamp(1)], "speaker": ["a", 7], "text": ["b", "c"]})
    assert read_logs(mixed)[0]["speaker"].to_pylist() == ["a", "7"]


@pytest.mark.parametrize(
    "case",
    [
        "day-first",
        "day-or-month",
        "names-are-text",
        "clocks-go-back",
        "overlapping-exports",
        "one-bad-row",
        "cut-archive",
    ],
)
def test_shared_cases(case):
    expected = json.loads(shared("inputs/expected.json").read_text())[case]
    if "error" in expected:
        with pytest.raises(WorldchatError, match=expected["error"]):
            load(shared(f"inputs/{case}"))
        return
    logs = load(shared(f"inputs/{case}"), **expected.get("input", {}))
    chat = [[row["time"].isoformat()[:19], row["speaker"], row["text"]] for row in logs.chat.to_pylist()]
    assert expected["chat"] in (chat, len(chat))
    assert [line for line, _ in rejected(logs)] == expected.get("rejected", [])


@pytest.mark.parametrize("indent", [None, 2])
def test_records_in_a_databases_list_of_tables_or_after_a_notice(tmp_path, indent):
    record = {"time": stamp(0), "speaker": "Mira", "text": "hi"}
    documents = [
        [{"type": "header"}, {"type": "table", "data": [{"id": 1}]}, {"type": "table", "data": [record]}],
        {"name": "raids", "messages": [{"time": stamp(0), "text": ""}, record]},
    ]
    for document in documents:
        (tmp_path / "chat.json").write_text(json.dumps(document, indent=indent))
        assert read_logs(str(tmp_path))[0]["speaker"].to_pylist() == ["Mira"]


def test_a_null_in_a_databases_list_is_no_participant():
    cells = ["{Ann,NULL,Bo}", "{NULL}", '["Ann", null]']
    events = pa.table({"time": [stamp(n) for n in range(3)], "type": ["kill"] * 3, "participants": cells})
    assert read_logs(None, events)[1]["participants"].to_pylist() == [["Ann", "Bo"], [], ["Ann"]]
