"""One run of the workflow on a small world with hostile names, and its page in a real browser."""

import codecs
import csv
import html
import json
import re
import shutil

import pandas as pd
import pytest
import yaml
from support import ROOT, python, snakemake
from support.pages import client_of, crawl, put_table, text_of

from worldchat.config.settings import Settings
from worldchat.corpus.words import Words
from worldchat.history.logbook import Logbook
from worldchat.report.experiments import Sweep
from worldchat.report.page import SECTIONS, render_page
from worldchat.report.privacy import Privacy
from worldchat.report.templating import environment
from worldchat.results.files import read_document, write_document, write_status
from worldchat.results.folder import Results
from worldchat.results.tables import table_of
from worldchat.simulation.world import simulate

SCRIPT = "</script><img src=x onerror=alert(1)>"
SLUR = codecs.decode("snttbg", "rot13")
HOSTILE = [SCRIPT, "$x^{", "=1+1", '"><b id=broke>{{ 7*7 }}', "W" * 150]
CONFIG = {
    "input": {
        "chat": ["Vexmoor logs/chat.csv"],
        "events": ["Vexmoor logs/events.csv"],
        "aliases": [{"name": "Vexmoor", "also": ["Oldvexy"]}],
    },
    "split": {"test_from": "auto"},
    "activities": [{"name": "hunts", "type": "kill"}, {"name": "Vexmoor_duels", "type": "duel"}],
    "models": [{"kind": "paper", "smoothing": [0.9, 0.6]}, "volume"],
    "detection": {"grids": [{"square": 4, "span": "10min"}, {"square": 2, "span": "10min"}]},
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
        row["text"] += f" kim@example.org (202) 555-0143 {SLUR}" * ("pull" in row["text"] or row["y"] < 3)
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
def book(results, tmp_path):
    """A copy of the finished run, to change and render again."""
    return Logbook(Results(shutil.copytree(results, tmp_path / "results")), Settings.model_validate(CONFIG))


def rendered(book, tasks=SECTIONS):
    return render_page(book, tasks, Privacy(book))


def give_verdict(book, verdict):
    rows = [row | {"verdict": verdict} for row in book.results.rows("detection")]
    put_table(book.results, "detection", table_of(rows, list(rows[0])))


@pytest.fixture(scope="module")
def address(results):
    """Of the page as it would be had the models beaten the message count, which on so small a world they do not."""
    book = Logbook(
        Results(shutil.copytree(results, results.with_name("beaten"))), Settings.model_validate(CONFIG)
    )
    give_verdict(book, "better than message count")
    book.results.report.write_text(rendered(book), "utf-8")
    return book.results.report.as_uri()


@pytest.fixture(scope="module")
def page(browser, address):
    faults = []
    page = browser.new_page(viewport={"width": 1200, "height": 900}, offline=True)
    for happening in ("console", "pageerror", "dialog"):
        page.on(happening, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url == address or faults.append(request.url))
    page.goto(address)
    yield page
    assert faults == []


def test_hostile_names_stay_text(page):
    assert page.locator("img, #broke").count() == 0 and page.locator("script").count() == 1
    assert page.locator(".landmarks text").all_text_contents()[:4] == HOSTILE[:4]
    for section in ("detection", "event_profiles", "stories"):
        assert SCRIPT in page.locator(f"#{section}").text_content()


def test_tabs_switch_and_hits_open_to_marked_words(page):
    marks = page.locator("#detection .hit:visible").first.locator("mark")
    assert not marks.first.is_visible()
    page.locator("#detection .hit:visible summary").first.click()
    assert marks.first.is_visible()
    page.get_by_role("button", name="Vexmoor_duels").click()
    assert not marks.first.is_visible()
    assert "No event has the type duel" in page.locator("#detection").inner_text()
    page.locator("#detection").get_by_role("button", name="hunts").click()


def test_pointing_at_a_region_shows_its_words(page, results):
    terms = Results(results).rows("map_terms")
    page.locator('.atlas path[data-region="1"]').dispatch_event("pointerover")
    assert ", ".join([row["term"] for row in terms if row["region"] == 1][:3]) in page.inner_text(".pointed")
    page.uncheck(".atlas input")
    assert not page.locator(".circles circle").first.is_visible()


def test_the_directory_is_searchable(page, results):
    listings = Results(results).rows("directory")
    role = listings[-1]["role"]
    page.fill(".directory input", role.upper())
    shown = page.locator(".directory tbody tr:visible td.find").all_inner_texts()
    assert shown == [role] * min(10, sum(row["role"] == role for row in listings))
    page.fill(".directory input", "trader")
    traders = [row["role"] for row in listings if row["role"] in ("seller", "buyer")]
    assert traders and page.locator(".directory tbody tr:visible td.find").all_inner_texts() == traders[:10]
    page.fill(".directory input", "nobody at all")
    assert page.inner_text(".directory output") == "0 found."


def test_a_long_list_is_paged(page):
    names = page.locator(".friends tbody th").all_text_contents()
    page.locator(".friends").get_by_role("button", name="Next").click()
    assert len(names) > 10 and page.locator(".friends tbody th:visible").all_text_contents() == names[10:20]


def test_the_first_screen_names_what_happened_and_whole_cards_are_links(page, results):
    page.evaluate("scrollTo(0, 0)")
    chat = pd.read_parquet(results / "normalised/chat.parquet")
    for shown in (page.locator(".headline").last, page.locator(".people")):
        box = shown.bounding_box()
        assert box["y"] + box["height"] < 900 and shown.locator("b").count()
    assert chat.speaker.value_counts().index[0][:40] in page.inner_text(".people dd")
    page.locator(".card.roles").click(position={"x": 5, "y": 100})
    assert page.evaluate("location.hash") == "#roles"


def test_the_choice_of_model_and_setting_stays_in_the_address(browser, address, results):
    [row] = [
        r
        for r in Results(results).rows("detection", model="paper-smoothing=0.6")
        if r["auc"] and r["square"] == 2
    ]
    page = browser.new_page()
    page.goto(address)
    page.get_by_role("button", name="paper-smoothing=0.6").click()
    page.get_by_role("button", name="2 × 2").click()
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    said = " ".join(page.locator("#detection .plain:visible").inner_text().split())
    assert f"side 2, one with such an event and one without. The model {row['model']} picks" in said
    assert f"{100 * row['auc']:.0f} times in 100" in said
    assert page.locator("#detection h3:visible", has_text="Top hits").inner_text().endswith(row["model"])
    assert "The published method" in page.inner_text("#detection .models")


def test_a_false_hit_says_what_was_there_and_what_was_near(results):
    """Against the same scores, with the activity narrowed afterwards: the kills stay, but no longer count."""
    narrowed = CONFIG | {"activities": [{"name": "hunts", "type": "kill", "min_party": 6}]}
    book = Logbook(Results(results), Settings.model_validate(narrowed))
    sweep = Sweep(book, "detection", None)
    row = sweep.trial("hunts", (4, 600))["headline"]["paper-smoothing=0.9"]
    hits = sweep.hits(row | {"peaks": [peak | {"positive": False} for peak in row["peaks"]]})
    hit = next(hit for hit in hits if hit["logged"] and hit["near"].seconds)
    macros = environment(book, 500).get_template("trial.html").make_module({"task": "detection"})
    said = text_of(f"<body>{macros.hit_title(hit)}")
    assert len(hit["logged"][0].players) < 6 <= len(hit["nearest"].players)
    assert re.search(r"Logged there: Kill .* \d players?, and hunts needs 6. The nearest hunts was \d", said)


def test_errors_have_their_text_and_the_nearest_event(results):
    errors = pd.read_csv(results / "tables/errors.csv", parse_dates=["start", "end"])
    chat, events = (pd.read_parquet(results / f"normalised/{name}.parquet") for name in ("chat", "events"))
    chat, kills = (
        one.assign(time=one.time.dt.tz_localize(None)) for one in (chat, events.query("type == 'kill'"))
    )
    assert set(errors.kind) == {"false_alarm", "miss"}
    for error in errors[::7].itertuples():
        gap = (kills.time - kills.time.clip(error.start, error.end)).dt.total_seconds().abs()
        low = {"x": error.x, "y": error.y}
        far = (
            sum((kills[axis] - kills[axis].clip(low[axis], low[axis] + error.square)) ** 2 for axis in low)
            ** 0.5
        )
        at = ((gap / 600) ** 2 + (far / error.square) ** 2).idxmin()
        assert (error.nearest_event_s, error.nearest_event_distance) == pytest.approx(
            (gap[at], far[at]), abs=1e-4
        )
        inside = chat.time.between(error.start, error.end, "left")
        for axis in low:
            inside &= chat[axis].between(low[axis], low[axis] + error.square, "left")
        assert error.text.lstrip("'").split("\n") == list(chat.text[inside][:40])


def test_hits_are_shown_only_where_the_model_beat_the_message_count(book):
    page = rendered(book)
    assert 'class="hit"' not in page and "talk like hunts" not in page.lower()
    assert "is not shown to beat the message count" in page
    give_verdict(book, "better than message count")
    page = rendered(book)
    assert 'class="hit"' in page and "talk like hunts" in page.lower()


def test_a_story_is_headed_by_who_took_part(page):
    assert page.locator("#stories summary").first.locator("b").count() > 1


def test_on_a_phone_a_tapped_region_s_words_and_the_heat_map_are_on_the_screen(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator(".regions li").last.click()
    box = page.locator(".pointed").bounding_box()
    assert box["y"] >= 0 and box["y"] + box["height"] <= 740
    cells = page.locator(".heat td:visible").evaluate_all(
        "cells => cells.map(cell => [cell.scrollWidth - cell.clientWidth, cell.getBoundingClientRect().right])"
    )
    assert cells and all(overflow <= 0 and right <= 360 for overflow, right in cells)
    page.set_viewport_size({"width": 1200, "height": 900})


def test_the_explorer_shows_every_kind_of_page_of_a_whole_run(results):
    pages = crawl(client_of(Settings.model_validate(CONFIG | {"results": str(results)})))
    kinds = "/ /chat /events /messages /players /records /newcomers /flagged /map /models"
    assert {kind[0] for kind in pages} == set(kinds.split())
    # In a record that is saved as CSV, markup is only text.
    marked_up = [kind for kind, page in pages.items() if "<img" in page or "<b id" in page]
    assert marked_up == [("/records", True, "format")] and pages[marked_up[0]].lstrip("\ufeff")[0] != "<"


def test_the_card_and_the_table_give_one_figure_for_the_message_count(book):
    rows = [row | {"auc": 0.452} for row in book.results.rows("detection")]
    put_table(book.results, "detection", table_of(rows, list(rows[0])))
    card, _, section = rendered(book, ["detection"]).partition('<section id="happened"')
    assert "45 (55 reversed)" in text_of(card) and "0.548 reversed" in text_of("<body>" + section)


def test_the_roles_card_gives_the_accuracy_through_found_conversations(book):
    figures = {
        "accuracy": 1.0,
        "accuracy_found_best": 0.948,
        "conversations": 9,
        "note": "",
        "method": "joint",
    }
    row = {"task": "role", "model": "best", "side": "test"} | figures
    put_table(book.results, "labelling", table_of([row], list(row)))
    write_document(book.results.role_basis, read_document(book.results.role_basis) | {"validated": True})
    card = text_of(rendered(book, ["roles"]).partition('<section id="happened"')[0])
    assert "right in 94.8% of test cases" in card and "100" not in card.partition("What do players do")[2]


def test_the_settings_to_reproduce_it_are_a_config(page):
    command, settings = page.locator("#manifest pre").all_text_contents()
    assert command.startswith("worldchat run report --config my.yaml")
    assert Settings.model_validate(yaml.safe_load(settings)) == Settings.model_validate(
        CONFIG | {"input": CONFIG["input"] | {"labels": "labels"}}
    )


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = false)")
    page.set_viewport_size({"width": 1200, "height": 900})


def test_the_page_gives_the_tables_figures_and_its_caveats(results):
    text = text_of((results / "report" / "index.html").read_text("utf-8"))
    rows = Results(results).rows("detection")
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
def test_each_verdict_is_put_plainly_at_the_top(book, verdict, said):
    give_verdict(book, verdict)
    top = text_of(rendered(book, ["detection"]).partition('<section id="happened"')[0])
    assert said in top and ("Yes," in top) == verdict.startswith("better")


def test_the_verdict_says_whether_the_words_helped(book):
    assert "add no_text to models" in text_of(rendered(book))
    rows = [row | {"words_verdict": "the words helped"} for row in book.results.rows("detection")]
    put_table(book.results, "detection", table_of(rows, list(rows[0])))
    assert "The words helped, for hunts" in text_of(rendered(book, ["detection"]))


def test_without_quotes_no_name_or_message_is_anywhere_in_the_file(book):
    write_status(book.results.status_file("forensics"), reason="Oldvexy is in /home/kimberly/a.log.")
    give_verdict(book, "better than message count")
    words = Words.load(book.results.words("words"))
    quoting, shareable = rendered(book), render_page(book, SECTIONS, Privacy(book, words))

    names = [*book.messages.speakers, "Oldvexy", "kimberly", "onerror"]
    assert [name for name in names if name.lower() in html.unescape(shareable).lower()] == []
    tables = (book.results.table(name) for name in ("stories", "detection_hit_messages"))
    messages = {text for table in tables for text in table["text"].to_pylist() if len(text.split()) > 3}
    before, after = text_of(quoting), text_of(shareable)
    assert sum(text in before for text in messages) > 50 and not any(text in after for text in messages)
    assert "<bdi>vexmoor</bdi>" in quoting and "times in 100" in after and "<bdi>swamp</bdi>" in shareable


def test_nothing_that_is_made_to_be_sent_holds_contact_details(results):
    sent = [results / "report/index.html", results / "tables/map_regions.tex", *results.glob("status/*.json")]
    text = html.unescape("".join(path.read_text("utf-8") for path in sent))
    assert "[e-mail]" in text and not re.search(r"kim@|kimexample|555-?0143", text)
    assert "[slur]" in text and SLUR not in sent[0].read_text("utf-8")


def test_the_recorded_settings_repeat_the_run_and_a_further_value_trains_only_itself(results):
    assert read_document(results / "manifest.json")["command"].startswith("snakemake report --cores 2")
    again = ["report", "-n", "--snakefile", ROOT / "Snakefile", "--configfile", "results/settings.yaml"]
    assert "Nothing to be done" in python(results.parent, "snakemake", *again).stdout
    more = CONFIG | {"models": [{"kind": "paper", "smoothing": [0.9, 0.6, 0.7]}, "volume"]}
    planned = snakemake(results.parent, more, "report", "-n").stdout
    assert set(re.findall(r"batch=([^,\s]+)", planned)) == {"only-paper-smoothing=0.7"}


def test_snakemake_s_report_holds_the_figures_that_were_drawn_and_the_tables_with_captions(results, tmp_path):
    made = snakemake(results.parent, CONFIG, "report", "--report", tmp_path / "review.html")
    assert made.returncode == 0, made.stdout
    review = (tmp_path / "review.html").read_text("utf-8")
    for wanted in (
        "detection_auc_by_smoothing.png",
        "A row for each swept value",
        "Every setting of the run",
        "The diagonal is chance",
    ):
        assert wanted in review
    assert "Oldvexy" not in review and "forensics_roc.png" not in review
    assert not [*(results / "figures").glob("forensics*")]


def test_other_clusters_only_cut_the_cached_tree(results):
    planned = snakemake(results.parent, CONFIG | {"map": {"clusters": 5, "regions": 2}}, "map", "-n").stdout
    assert "rule map_regions" in planned and "map_tree" not in planned
