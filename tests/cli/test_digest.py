import codecs
import datetime
import html
import os
import re

import pyarrow as pa
import pytest
import yaml
from markdown_it import MarkdownIt
from support.pages import ODD_NAMES, ODD_TEXT, at, put_table, small_server

from worldchat.cli import main
from worldchat.logs.freshness import keyed_settings
from worldchat.logs.redaction import mask_slurs
from worldchat.report.digest import escape
from worldchat.results.files import write_document
from worldchat.results.folder import Results
from worldchat.times import to_microseconds


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digest")
    (folder / "my.yaml").write_text(yaml.safe_dump(small_server(folder).model_dump(mode="json")))
    return str(folder / "my.yaml")


@pytest.mark.parametrize(
    ("dates", "told", "untold"),
    [
        ([], ["# What happened: 2024-03-28", "Who is new: **Mute**"], "Ann"),
        (
            ["--from", "2024-03-20", "--to", "2024-03-20"],
            ["20:00 **Bob** killed **Ann**", "why did you"],
            "LAG",
        ),
        (
            ["--from", "2024-03-25"],
            ["**Cy** flooded the chat with 19 lines in 18 min", "(any number)", "flood (1)"],
            "join",
        ),
    ],
)
def test_it_tells_of_the_dates_asked_for(config, capsys, dates, told, untold):
    assert main(["digest", "--config", config, *dates]) == 0
    digest = capsys.readouterr().out
    assert all(piece in digest for piece in told) and untold not in digest


@pytest.mark.parametrize("dates", [["--from", "2024-03-27", "--to", "2024-03-27"], ["--from", "2031-01-01"]])
def test_it_prints_nothing_when_nothing_happened(config, capsys, dates):
    assert main(["digest", "--config", config, *dates]) == 0 and capsys.readouterr().out == ""


def test_it_fits_one_message_of_discord_however_much_happened(tmp_path, capsys):
    names = ["_😀" * 30 + str(number) for number in range(40)]
    more = [
        (at(f"{10 + n % 10} 15:00:05"), name, f"Ann Bob died {n} " + "*😀" * 99)
        for n, name in enumerate(names)
    ]
    text = digest_of(
        small_server(tmp_path, more=more), tmp_path, capsys, "--to", "2024-03-28", "--top", "50"
    ).out
    assert 1000 < len(text.encode("utf-16-le")) // 2 <= 2000 and "flooded" in text and text.endswith(".\n")


def test_a_wrong_date_is_an_error_with_its_cure(config, capsys):
    assert main(["digest", "--config", config, "--from", "2024-03-20", "--to", "2024-03-19"]) == 1
    assert "Swap them" in capsys.readouterr().err


@pytest.mark.parametrize("text", [ODD_TEXT, *ODD_NAMES, "__a__ ~~b~~ ||c|| &amp; \\", "xX_Mira_Xx", "<@1>"])
def test_players_text_is_shown_as_typed(text):
    shown = MarkdownIt("commonmark").enable("strikethrough").render(f"- **x**: {escape(text, 200)}")
    inner = re.fullmatch(r"<ul>\n<li><strong>x</strong>: ([^<]*)</li>\n</ul>\n", shown)[1]
    assert html.unescape(inner).replace("\u200b", "") == " ".join(text.split())
    assert not re.search(r"@\w|http://|evil\.example", escape(text))


def digest_of(settings, folder, capsys, *options, **changed):
    config = settings.model_dump(mode="json")
    (folder / "my.yaml").write_text(yaml.safe_dump(config | {"input": config["input"] | changed}))
    assert main(["digest", "--config", str(folder / "my.yaml"), *options]) == 0
    return capsys.readouterr()


# In ROT13, to spare the reader.
@pytest.mark.parametrize(
    "text", ["avttre", "A1TTREF", "snt", "s4tt0g", "e r g n e q", "a*ttn", "erggnneqrq", "xvxrf"]
)
def test_slurs_are_masked_in_any_disguise(text):
    slur = codecs.decode(text, "rot13")
    assert mask_slurs(f"you {slur}!") == "you [slur]!" and mask_slurs(f"xX_{slur}_Xx") == "xX_[slur]_Xx"


def test_innocent_words_are_not():
    text = "Niger Nigeria snigger niggardly night raccoon cocoon spice Pakistan Japan retardant mustard flag bigger "
    text += "a cook, a con, 900k, f**k, 1 9 9, if a good one, hoop, woops, tardy, spike, Nigel, k1ck, wipe, "
    text += "viajo, педикюр"
    assert mask_slurs(text) == text


def test_it_holds_no_slur_phone_number_or_password(tmp_path, capsys):
    texts = [codecs.decode("qvr snt", "rot13"), "die, or call 202-555-0143"]
    settings = small_server(tmp_path, more=[(at("19 15:00:05"), "Bob", text) for text in texts])
    digest = digest_of(settings, tmp_path, capsys, "--from", "2024-03-19", "--to", "2024-03-19").out
    assert r"die \[slur\]" in digest and r"call \[phone\]" in digest


@pytest.mark.parametrize("stray", ["2199-01-01", "1970-01-02"])
def test_a_stray_stamp_is_not_the_logs_first_or_last_day(tmp_path, capsys, stray):
    settings = small_server(tmp_path, more=[(to_microseconds(stray), "Ann", "hi")])
    digest = digest_of(settings, tmp_path, capsys, "--from", "2024-03-25").out
    assert "2024-03-25 to 2024-03-28" in digest
    assert "2024-03-10 to 2024-03-20" in digest_of(settings, tmp_path, capsys, "--to", "2024-03-20").out


@pytest.fixture(params=["plain", "hidden in the manifest"])
def recorded(request, tmp_path, monkeypatch):
    """Results that say from which logs and settings they came."""
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    monkeypatch.chdir(tmp_path)
    (logs := tmp_path / "gone.log").mkdir()
    for name in "ab":
        (logs / f"{name}.log").write_text("x")
    results = Results.at((settings := small_server(tmp_path)).results)
    write_document(results.sources, {"files": [{"path": f"gone.log/{name}.log", "size": 1} for name in "ab"]})
    manifest = {"settings": settings.model_dump(mode="json")}
    if request.param != "plain":
        manifest["settings"]["input"]["ignore_speakers"] = "[hidden]"
        manifest["keyed_input"] = keyed_settings(settings.input)
    write_document(results.manifest, manifest)
    return settings


@pytest.mark.parametrize(
    "changed", [{"timezone": "America/New_York"}, {"ignore_speakers": ["Cy"]}, {"date_order": "day_first"}]
)
def test_it_says_which_setting_has_changed_and_keeps_the_times_as_logged(recorded, tmp_path, capsys, changed):
    assert "older" not in digest_of(recorded, tmp_path, capsys).err
    said = digest_of(recorded, tmp_path, capsys, "--from", "2024-03-25", **changed)
    assert f"`input.{next(iter(changed))}` changed" in said.err and "12:00 **Cy** flooded" in said.out


def test_it_says_which_log_has_gone(recorded, tmp_path, capsys):
    (tmp_path / "gone.log/a.log").unlink()
    assert "gone.log/a.log is gone" in digest_of(recorded, tmp_path, capsys).err


def test_a_flood_that_was_found_before_the_logs_moved_in_time_is_left_out(tmp_path, capsys):
    results = Results.at((settings := small_server(tmp_path)).results)
    flood = results.table("floods").to_pylist()[0]
    moved = {edge: flood[edge] - datetime.timedelta(hours=5) for edge in ("start", "end")}
    put_table(results, "floods", pa.Table.from_pylist([flood | moved]))
    os.utime(results.table_file("floods"), (0, 0))
    said = digest_of(settings, tmp_path, capsys, "--from", "2024-03-25")
    assert "floods.csv are older" in said.err and "flooded" not in said.out and "quarrels" in said.out
