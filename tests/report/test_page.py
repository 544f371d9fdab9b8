"""One run of the workflow on a small world with hostile names, and its page in a real browser."""

import csv
import html
import json
import re
import shutil
from dataclasses import replace

import pytest
from support import snakemake

from worldchat.config.settings import Settings
from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.report.page.assemble import SECTIONS, render_page
from worldchat.report.page.privacy import privacy_for
from worldchat.report.page.run import Run
from worldchat.results.documents import write_status
from worldchat.results.folder import Results
from worldchat.results.tables import read_table, table_of, write_table
from worldchat.simulation.world import simulate

SCRIPT = "</script><img src=x onerror=alert(1)>"
HOSTILE = [SCRIPT, "$x^{", "=1+1", '"><b id=broke>{{ 7*7 }}', "W" * 150]
CONFIG = {
    "input": {
        "chat": ["Vexmoor logs/chat.csv"],
        "events": ["Vexmoor logs/events.csv"],
        "aliases": [{"name": "Vexmoor", "also": ["Oldvexy"]}],
    },
    "split": {"test_from": "auto"},
    "activities": [{"name": "hunts", "type": "kill"}, {"name": "Vexmoor_duels", "type": "duel"}],
    "models": ["paper", "volume"],
    "detection": {"grids": [{"square": 4, "span": "10min"}]},
    "forensics": {"spans": []},
    "map": {"clusters": 8, "landmarks": "landmarks.csv"},
}


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    world = simulate(days=70, players=30, size=16, specialists=2, bots=1, labelled=0)
    chat, events = world.chat.to_pylist(), world.events.to_pylist()
    hunters = dict.fromkeys(name for event in events for name in event["participants"].split("|"))
    renamed = dict(zip(hunters, [*HOSTILE, "Vexmoor"], strict=False))
    for number, row in enumerate(chat):
        row |= {column: renamed.get(row[column], row[column]) for column in ("speaker", "recipient")}
        # A name that is a telling word, and one that is a region's term.
        row["text"] += " vexmoor" * ("pull" in row["text"] or row["x"] < 5) + f" {SCRIPT}" * (number % 9 == 0)
    for number, row in enumerate(events):
        row["participants"] = "|".join(renamed.get(name, name) for name in row["participants"].split("|"))
        row["name"] = [SCRIPT, "Vexmoor's wolf", row["name"]][number % 3]
    (folder / "Vexmoor logs").mkdir()
    write_csv(folder / "Vexmoor logs" / "chat.csv", chat)
    write_csv(folder / "Vexmoor logs" / "events.csv", events)
    write_csv(folder / "landmarks.csv", [{"name": name, "x": 8, "y": 4} for name in (*HOSTILE, "Vexmoor")])
    ran = snakemake(folder, CONFIG, "report")
    assert ran.returncode == 0, ran.stdout
    return folder / "results"


@pytest.fixture
def run(results, tmp_path):
    """A copy of the finished run, to change and render again."""
    copy = shutil.copytree(results, tmp_path / "results")
    corpus = Messages.load(copy / "corpus" / "messages"), Events.load(copy / "corpus" / "events")
    return Run(
        Results(copy), Settings.model_validate(CONFIG), [section.task for section in SECTIONS], *corpus, None
    )


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is absent")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def page(browser, results):
    address, faults = (results / "report" / "index.html").as_uri(), []
    page = browser.new_page(viewport={"width": 1200, "height": 900}, offline=True)
    for happening in ("console", "pageerror", "dialog"):
        page.on(happening, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url == address or faults.append(request.url))
    page.goto(address)
    yield page
    assert faults == []


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.partition("<body>")[2])).split())


def test_hostile_names_stay_text(page):
    assert page.locator("img, #broke").count() == 0 and page.locator("script").count() == 1
    assert page.locator(".landmarks text").all_text_contents()[:4] == HOSTILE[:4]
    for section in ("detection", "event_profiles", "stories"):
        assert SCRIPT in page.locator(f"#{section}").text_content()


def test_tabs_switch_and_hits_open_to_marked_words(page):
    marks = page.locator("#detection .hit").first.locator("mark")
    assert not marks.first.is_visible()
    page.locator("#detection .hit summary").first.click()
    assert marks.first.is_visible()
    page.get_by_role("button", name="Vexmoor_duels").click()
    assert not marks.first.is_visible()
    assert "No event has the type duel" in page.locator("#detection").inner_text()
    page.get_by_role("button", name="hunts").click()


def test_pointing_at_a_region_shows_its_words(page, results):
    terms = read_table(results / "tables" / "map_terms.csv").to_pylist()
    page.locator('.atlas path[data-region="1"]').dispatch_event("pointerover")
    assert ", ".join([row["term"] for row in terms if row["region"] == 1][:3]) in page.inner_text(".pointed")
    page.uncheck(".atlas input")
    assert not page.locator(".circles circle").first.is_visible()


def test_the_directory_is_searchable(page, results):
    listings = read_table(results / "tables" / "directory.csv").to_pylist()
    role = listings[-1]["role"]
    page.fill(".directory input", role.upper())
    shown = page.locator(".directory tbody tr:visible td.find").all_inner_texts()
    assert shown == [role] * min(10, sum(row["role"] == role for row in listings))
    page.fill(".directory input", "nobody at all")
    assert page.inner_text(".directory output") == "0 found."


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = false)")
    page.set_viewport_size({"width": 1200, "height": 900})


def test_the_page_gives_the_tables_figures_and_its_caveats(results):
    text = text_of((results / "report" / "index.html").read_text("utf-8"))
    rows = read_table(results / "tables" / "detection.csv").to_pylist()
    assert f"picks the one with the event {100 * rows[0]['auc']:.0f} times in 100" in text
    assert "Forensics: the settings list no activity" in text
    assert "This page quotes players" in text and "Simulated" not in text
    assert "Directory unvalidated model-written starter" in text
    assert json.loads((results / "manifest.json").read_text())["inputs"][0]["sha256"] in text


@pytest.mark.parametrize(
    ("verdict", "said"),
    [
        ("better than message count", "Yes, for hunts."),
        ("cannot be told from message count", "cannot be told from simply counting messages"),
        ("cannot be told from chance", "The result cannot be told from chance"),
        ("worse than chance", "do not rely on it"),
        ("", "Too few events to say"),
    ],
)
def test_each_verdict_is_put_plainly_at_the_top(run, verdict, said):
    table = run.results.table_file("detection")
    rows = run.results.rows("detection")
    write_table(table, table_of([row | {"verdict": verdict} for row in rows], list(rows[0])))
    top = text_of(
        render_page(replace(run, tasks=["ingest", "detection"])).partition('<section id="ingest"')[0]
    )
    assert said in top and ("Yes," in top) == verdict.startswith("better")


def test_without_quotes_no_name_or_message_is_anywhere_in_the_file(run):
    write_status(run.results.status_file("forensics"), reason="Oldvexy is in /home/kimberly/a.log.")
    words = Words.load(run.results.words("words"))
    privacy = privacy_for(run.settings, run.messages, words, run.results.chat, run.results.events)
    quoting, shareable = render_page(run), render_page(replace(run, privacy=privacy))

    names = [*run.messages.speakers, "Oldvexy", "kimberly", "onerror"]
    assert [name for name in names if name.lower() in html.unescape(shareable).lower()] == []
    tables = (run.results.table(name) for name in ("stories", "detection_hit_messages"))
    messages = {text for table in tables for text in table["text"].to_pylist() if len(text.split()) > 3}
    before, after = text_of(quoting), text_of(shareable)
    assert sum(text in before for text in messages) > 50 and not any(text in after for text in messages)
    assert "<bdi>vexmoor</bdi>" in quoting and "times in 100" in after and "<bdi>swamp</bdi>" in shareable


def test_other_clusters_only_cut_the_cached_tree(results):
    planned = snakemake(results.parent, CONFIG | {"map": {"clusters": 5, "regions": 2}}, "map", "-n").stdout
    assert "rule map_regions" in planned and "map_tree" not in planned
