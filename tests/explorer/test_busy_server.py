"""A moderator's pages, digest and records, with two worlds and a change of the clocks, and again under pseudonyms."""

import csv
import html
import re
from types import SimpleNamespace

import pytest
import yaml
from support.moderation import PLAYERS, busy_server
from support.pages import book_of, client_of, crawl, text_of

import worldchat
from worldchat.cli import main
from worldchat.report.digest import closing_lines
from worldchat.report.page import SECTIONS
from worldchat.report.privacy import Privacy
from worldchat.report.prose import standouts
from worldchat.report.templating import environment

NIGHT = "from=2024-03-31&to=2024-03-31"


@pytest.fixture(scope="module", params=["names", "pseudonyms"])
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("moderating")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORLDCHAT_SECRET_FILE", str(folder / "secret"))
        settings, shown = busy_server(folder, request.param == "pseudonyms")
        (folder / "my.yaml").write_text(yaml.safe_dump(settings.model_dump(mode="json")))
        client = client_of(settings)

        def named(text):
            """With the real names back, so that one expectation serves both. None may be there beforehand."""
            for name in PLAYERS:
                assert shown[name] == name or name not in text
                text = text.replace(shown[name], name)
            return text

        def read(address):
            return named(text_of(client.get(address, follow_redirects=True).text))

        config = ["--config", str(folder / "my.yaml")]
        yield SimpleNamespace(client=client, read=read, named=named, config=config, book=book_of(settings))


def in_order(text, *pieces):
    places = [text.index(piece) for piece in pieces]
    return places == sorted(places)


def test_every_link_opens(server):
    assert {("/newcomers", False), ("/records", True), ("/players", False, "who")} <= crawl(
        server.client
    ).keys()


def test_the_first_page_opens_on_the_latest_chat_with_what_needs_action_first(server):
    page = server.read("/")
    assert "What happened 2024-03-25 to 2024-03-31" in page and "Talk like abuse" not in page
    for everyday in ("earned Stone Age", "Faye died", "Talk like trades"):
        assert in_order(page, "Boris at Annika", "Boris was banned by Warden: “insults", everyday)
    assert "2024-01-05 to 2024-05-31" in server.read(html.unescape(link_to(server, "/", "All")))
    assert "Boris" not in server.read("/?world=nether")


def link_to(server, address, label):
    return re.search(rf'href="([^"]*)"[^>]*>(?:<bdi>)?{label}<', server.client.get(address).text)[1]


def test_tabs_and_sections_with_nothing_are_hidden(server):
    page = server.read("/?from=2024-02-14&to=2024-02-14")
    assert "What happened Flagged Chat Events Players Newcomers What happened 2024-02-14" in page
    assert not re.search("To review|Incidents and events|Who is new", page)
    assert "Events and incidents" not in server.read("/players/Gustav")


def test_on_a_phone_a_finding_is_in_the_first_view(server, browser):
    page = browser.new_page(viewport={"width": 360, "height": 640})
    for address in ("/newcomers", "/records/Boris", "/"):
        page.set_content(server.client.get(address).text)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    first = page.locator("article h3").first.bounding_box()
    assert first["y"] + first["height"] < 500


def test_a_run_of_lag_is_one_line_and_pushes_nothing_out(server):
    events, night = server.read("/events"), server.read(f"/chat?{NIGHT}")
    assert re.findall(r"lagged (\d+) times", events) == ["60", "300"] and "Stone Age" in events
    assert night.count("server lagged") == 1 and in_order(
        night, "lagged 300 times in 10.0 h", "Annika joined", "Annika died"
    )
    assert server.read("/events?type=lag&to=2024-04-03").count("The server lagged") == 3


@pytest.mark.parametrize(
    "address", ["/", f"/?{NIGHT}&world=main", "/?from=2024-01-01", "/players", "/players/Boris"]
)
def test_every_count_opens_a_list_with_that_total(server, address):
    page, checked = server.client.get(address, follow_redirects=True).text, 0
    for link, view, label in re.findall(r'<a href="(/(events|chat|players)\?[^"]*)">(.*?)</a>', page):
        if number := re.fullmatch(r"(?:<bdi>.* <b>|All )?([\d,]+)(?:</b></bdi>| \w+s?|, with .*)?", label):
            listed = text_of(server.client.get(html.unescape(link)).text)
            noun = {"events": "found", "chat": "messages?", "players": "(?:new )?players?"}[view]
            assert re.search(rf" ([\d,]+) {noun}\b", listed)[1] == number[1], link
            checked += 1
    assert checked >= 4


def test_weak_matches_are_listed_only_when_asked_for_and_last(server):
    notable = server.read("/events?order=notable")
    assert "a weak match" not in notable and in_order(
        notable, "was banned", "was kicked", "earned", "server lag"
    )
    weak = server.read("/events?order=notable&weak=1")
    assert weak.count("a weak match") == 9 and weak.rindex("server lag") < weak.index("a weak match")


def test_who_is_new_fading_and_gone_follows_the_dates(server):
    everyone, january = (
        server.read("/players?order=new"),
        server.read("/players?from=2024-01-02&to=2024-01-31"),
    )
    assert "6 players" in everyone and "new player" not in everyone and "Who is fading Faye" in everyone
    assert "Who has gone Gustav" in january and not re.search(
        "Who is (fading|new) [A-Z]\\w+ (last|since)", january
    )
    assert "1 new player" in server.read("/players?who=new&from=2024-03-25")
    gone = server.read("/players?who=gone")
    assert "1 player gone" in gone and "day 4, it's fine" in gone and "day 1," not in gone


def test_role_leaders_follow_the_dates_and_are_no_bots(server):
    def leaders(query):
        return re.findall(r"(\w+) 5 of 5 talks", server.read(f"/players?{query}"))

    assert sorted(leaders("")) == ["Annika", "Gustav"] and leaders("to=2024-01-31") == ["Gustav"]
    assert leaders("from=2024-03-01") == ["Annika"] and not leaders("world=nether")
    assert "Trades most" not in [one.title for one in standouts(server.book)]


def test_the_newcomers_page_says_who_stays_who_answers_and_who_has_gone(server):
    page = server.read("/newcomers")
    assert "2 of 6 players came on one day only" in page and "half of them within 20 s" in page
    assert "day 4, it's fine" in page and re.search(r"2024-01\s*4\s*4\s*3\s*3 2024-03\s*2\s*0\s*–\s*–", page)


def test_a_day_of_chat_leads_to_the_next_and_paging_sessions_stays_there(server):
    day = "/chat?from=2024-03-30&to=2024-03-30"
    assert html.unescape(link_to(server, day, "2024-03-31 →")) == f"/chat?{NIGHT}"
    assert "world=nether" in link_to(server, f"/chat?{NIGHT}&world=nether", "← 2024-03-01")
    page = server.client.get("/players/Annika", follow_redirects=True).text
    assert re.search(r'page=2#sessions" rel="next"', page) and 'id="sessions"' in page


@pytest.mark.parametrize("view", ["chat", "events"])
def test_an_error_page_keeps_what_was_typed(server, view):
    page = server.client.get(f"/{view}?q=a+%22b&player=Nobody&from=2024-03-30&world=main").text
    fields = dict(re.findall(r'<input [^>]*name="(\w+)" value="([^"]+)"', page))
    assert fields == {"q": "a &#34;b", "player": "Nobody", "from": "2024-03-30", "world": "main"}
    assert f'action="/{view}"' in page


def test_a_kicked_player_has_not_reconnected(tmp_path):
    lines = [
        "10:00:00 Boris joined the game",
        "10:05:00 Boris lost connection: Flying is not enabled on this server",
    ]
    lines += ["10:05:00 Boris left the game", "10:05:09 Boris joined the game"]
    log = tmp_path / "2024-03-31-1.log"
    log.write_text("".join(f"[{line[:8]}] [Server thread/INFO]:{line[8:]}\n" for line in lines))
    assert sorted(worldchat.read_logs(log)[1].type) == ["join", "join", "kick", "leave"]


def digest(server, capsys, *options):
    assert main(["digest", *server.config, *options]) == 0
    return server.named(capsys.readouterr().out)


def test_the_digest_leads_with_what_needs_action_and_holds_nothing_private(server, capsys):
    text = digest(server, capsys, "--from", "2024-03-30", "--to", "2024-03-31")
    pieces = (
        "Flagged as abuse: **Boris** at **Annika** — in main; 40 lines in 39 min",
        "03:22 **Boris** was banned",
    )
    assert in_order(text, *pieces, "trades", "Who is new: **Newt**") and "words: it's" in text
    assert not re.search("zebra|plea|whispered|203.0|555|server lag", text)


def test_on_a_day_with_only_lag_the_digest_is_empty(server, capsys):
    assert digest(server, capsys) == ""


def test_the_last_lines_of_a_run_lead_with_flagged_lines_and_bans(server):
    lines = server.named(closing_lines(server.book, Privacy(server.book))).splitlines()
    assert "Flagged as abuse: Boris at Annika" in lines[1] and "Boris was banned" in lines[2]
    assert "zebra" not in "".join(lines)


def report_section(server, name):
    _, template, values = SECTIONS[name]
    privacy = Privacy(server.book)
    made = (
        environment(server.book, 500, privacy)
        .get_template(template)
        .make_module(values(server.book, privacy))
    )
    return server.named(text_of(f"<body>{made.findings}{made}"))


def test_the_report_leads_with_findings_and_keeps_the_admin_channel_out(server):
    section = report_section(server, "happened")
    assert in_order(section, "Flagged as abuse: Boris at Annika", "Boris was banned", "Faye died")
    assert "it's" in section and not re.search("zebra|plea|whispered|203.0|555", section)


def test_the_report_gives_one_figure_for_a_player_in_a_role(server):
    section = report_section(server, "players")
    assert "Annika 5 of 5 talks" in section and re.search(r"teacher\s*Annika\s*5 of 5\s*100%", section)
    assert "72%" not in section


def test_a_record_has_the_evidence_and_nothing_private_of_others(server, tmp_path):
    assert main(["player", "boris", *server.config, "--out", str(tmp_path / "boris.html")]) == 0
    page = (tmp_path / "boris.html").read_text()
    assert page == server.client.get("/records/Boris").text and not re.search(r'<script|href="/', page)
    text = server.named(text_of(page))
    assert (
        "03:22:00 Boris was banned by Warden: “insults, see [address]”" in text
        and "01:30:00 for 60 min" in text
    )
    assert in_order(
        text, "40 lines at Annika", "who broke my wall? call [phone]", "abuse, not reviewed", "my own plea"
    )
    assert not re.search("zebra|whispered|elsewhere", text)


def test_a_record_as_a_table_for_some_dates(server, tmp_path):
    out = tmp_path / "boris.csv"
    assert main(["player", "Boris", *server.config, "--from", "2024-03-31", "--out", str(out)]) == 0
    rows = list(csv.DictReader(server.named(out.read_text()).splitlines()))
    kinds = [row["kind"] for row in rows]
    assert [kinds.count(kind) for kind in ("name", "session", "line", "context", "kick", "ban")] == [
        1,
        1,
        41,
        1,
        1,
        1,
    ]
    assert sum(row["flagged"] == "abuse" for row in rows) == 40
    assert [rows[-1][key] for key in ("time", "by", "reason")] == [
        "2024-03-31 01:22:00.000000Z",
        "Warden",
        "insults, see [address]",
    ]


@pytest.mark.parametrize(
    ("name", "out", "cure"), [("Boris", "a.pdf", ".html or .csv"), ("Nobody", "a.csv", "no player")]
)
def test_a_wrong_record_is_not_written(server, tmp_path, capsys, name, out, cure):
    assert main(["player", name, *server.config, "--out", str(tmp_path / out)]) == 1
    assert cure in capsys.readouterr().err and not any(tmp_path.iterdir())
