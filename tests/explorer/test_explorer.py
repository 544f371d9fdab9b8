import gc
import queue
import re
import subprocess
import sys
import tarfile
from pathlib import Path
from urllib.request import url2pathname

import psutil
import pytest
import yaml
from support import ROOT
from support.pages import ODD_NAMES, SCRIPT, add_findings, client_of, crawl, links, small_server, text_of

from worldchat.cli import main
from worldchat.cli.options import load_settings
from worldchat.explorer.app import create_app
from worldchat.logs.masking import Mask
from worldchat.results.folder import Results
from worldchat.results.parquet import part_paths, read_parquet, write_parquet


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return small_server(tmp_path_factory.mktemp("explorer"))


@pytest.fixture(scope="module")
def client(settings):
    return client_of(settings)


def files_of(settings):
    return {path: path.stat().st_mtime_ns for path in Results.at(settings.results).root.rglob("*")}


def test_every_link_opens_and_nothing_is_written_or_loaded(client, settings):
    before, pages = files_of(settings), crawl(client)
    assert len(pages) > 12 and files_of(settings) == before
    assert not any(
        re.search(r'<script|<img|(?:href|src|action)="(?!/(?!/)|#|data:)', page) for page in pages.values()
    )


def test_any_name_has_a_page(client):
    listed = {link for link in links(client.get("/players").text) if link.startswith("/players/")}
    titles = {text_of("<body>" + re.search("<h1>.*</h1>", client.get(link).text)[0]) for link in listed}
    assert titles == {*ODD_NAMES, "Ann", "Bob", "Cy", "Mute"}


def test_an_event_has_all_its_chat_with_its_story_marked(client):
    page = client.get("/events/e10").text
    told = re.findall(r'<li class="told">.*?</li>', page, re.DOTALL)
    assert "you took my flag" in page and any("why did you kill me" in line for line in told)
    assert "Ann died" not in text_of(page) and 'id="here"' in client.get("/events/e11").text
    assert "no line from that time" in client.get("/events/e0").text


def test_a_search_narrows_by_player_and_local_dates(client):
    def hits(**query):
        return re.findall(r'href="/messages/m%2F(\d+)', client.get("/chat", query_string=query).text)

    assert hits(q="lag") == ["22", "21"] and hits(q="lag", player="bob") == ["21"]
    assert hits(q="lag", **{"from": "2024-03-21", "to": "2024-03-21"}) == ["22"]


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/?from=tuesday", 400, "like 2024-03-31"),
        ("/chat?from=2024-03-20&to=2024-03-01", 400, "Swap them"),
        ("/?from=1990-01-01&to=1990-01-02", 200, "The logs run from 2024-03-10 to 2024-03-28"),
        ("/players/Anm", 404, "Did you mean Ann"),
        ("/chat?player=Bbo&q=x&view=1&_anchor=2", 404, "no player 'Bbo'"),
        ("/chat?world=nether", 404, "Did you mean main"),
        ("/chat?page=x", 400, "whole number"),
        ("/chat?page=999&q=%00", 200, "0 messages"),
        ("/events/nothing", 404, "no event or incident"),
        ("/messages/m%2F3?at=7", 200, "In context"),
        ("/nowhere", 404, "what happened"),
        ("/map", 200, "worldchat run map"),
        ("/models", 200, "worldchat run detection"),
    ],
)
def test_what_cannot_be_shown_gets_a_helpful_page(client, address, status, said):
    answer = client.get(address)
    assert answer.status_code == status and said in text_of(answer.text)


def test_under_pseudonyms_a_real_name_is_found_in_any_letter_case(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    settings = small_server(tmp_path)
    settings = settings.model_copy(update={"input": settings.input.model_copy(update={"pseudonymise": True})})
    Mask({"xMiraK9": "Ann"}).save(Results.at(settings.results).mask)
    client = client_of(settings)
    assert client.get("/players/XMIRAk9").location == "/players/Ann"
    assert "sword <mark>Ann</mark>" in client.get("/chat?q=xmirak9").text
    assert "1 player with such a name" in text_of(client.get("/players?q=xmirak9").text)


def test_it_answers_only_to_its_own_names_and_only_reads(client):
    refused = client.get("/", headers={"Host": "other.example"})
    assert refused.status_code == 400 and "2024" not in refused.text
    assert client.get("/?token=sesame", headers={"Host": "127.0.0.1:8470"}).status_code == 200
    assert client.post("/chat").status_code == 403


def test_it_needs_its_token_once_at_any_address(settings):
    client = create_app(settings, "sesame").test_client()
    for address in ("/", "/chat?q=lag", "/nowhere", "/players/Ann?token=", "/?token=sesam", "/?token=%C3%A9"):
        refused = client.get(address)
        assert (
            refused.status_code == 403 and "Ann" not in refused.text and "Set-Cookie" not in refused.headers
        )
    answer = client.get("/chat?q=lag&token=sesame")
    assert (
        answer.status_code == 200
        and "HttpOnly" in answer.headers["Set-Cookie"]
        and "sesame" not in answer.text
    )
    assert client.get("/players/Ann").status_code == 200


def test_the_browser_gets_the_token_from_a_private_file_and_not_from_its_arguments(
    settings, tmp_path, monkeypatch, capsys
):
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(settings.model_dump(mode="json")))
    opened = queue.Queue()

    def serve(server):
        server.server_close()
        page = Path(url2pathname((address := opened.get(timeout=30)).removeprefix("file://")))
        token = re.search(r"token=(\w+)", capsys.readouterr().out)[1]
        assert token not in address and token in page.read_text() and not page.parent.stat().st_mode & 0o077

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("werkzeug.serving.BaseWSGIServer.serve_forever", serve)
    assert main(["explore", "--config", str(tmp_path / "my.yaml"), "--port", "0"]) == 0


def test_it_follows_a_run_that_ends_while_it_is_open(tmp_path):
    client = client_of(settings := small_server(tmp_path, found=False))
    assert "worldchat run incidents players" in client.get("/").text
    add_findings(Results.at(settings.results))
    assert "flooded the chat" in client.get("/").text


def test_unlike_short_commands_it_keeps_collecting_garbage(monkeypatch):
    usual = gc.get_threshold()
    monkeypatch.setattr("sys.argv", ["worldchat", "explore", "--help"])
    with pytest.raises(SystemExit):
        main()
    assert gc.get_threshold() == usual


@pytest.mark.parametrize("emptied", [("chat",), ("events",), ("chat", "events")])
def test_logs_without_chat_or_events_have_every_page(tmp_path, emptied):
    results = Results.at((settings := small_server(tmp_path)).results)
    for path in [part for name in emptied for part in part_paths(getattr(results, name))]:
        write_parquet(path, read_parquet(path)[:0])
    client = client_of(settings)
    assert len(crawl(client)) >= 3
    assert {
        client.get(view).status_code for view in ("/events", "/flagged", "/newcomers", "/map", "/models")
    } == {200}


def test_a_folder_of_the_first_release_opens_with_its_map_and_models(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    client = client_of(load_settings(tmp_path / "my.yaml"))
    assert "model paper picks the one with the event 57 times" in text_of(
        client.get("/models?model=paper").text
    )
    assert "one who took part 70 times" in text_of(client.get("/models?model=paper&task=forensics").text)
    assert "<mark>dunes</mark>" in client.get("/chat?region=1&q=dunes").text
    assert "messages said there" in client.get("/map?region=1").text
    assert "Might get on with" in client.get("/players/Nimwyn").text


def test_the_command_serves_a_phone_without_scripts_by_keyboard(browser, settings, tmp_path, monkeypatch):
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(settings.model_dump(mode="json")))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src"))
    command = [sys.executable, "-m", "worldchat", "explore", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            link, port = re.search(
                r"(http://127\.0\.0\.1:(\d+)/\?token=\w{48})", server.stdout.readline()
            ).groups()
            assert {own.laddr for own in psutil.Process(server.pid).net_connections()} == {
                ("127.0.0.1", int(port))
            }
            walk(browser.new_page(viewport={"width": 360, "height": 740}, java_script_enabled=False), link)
        finally:
            server.terminate()


def walk(page, home):
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    def opened(keys=None, link=None):
        with page.expect_navigation():
            (page.get_by_role("link", name=link, exact=True).first if link else page.locator(":focus")).press(
                keys or "Enter"
            )
        assert page.evaluate("document.documentElement.scrollWidth") == 360, page.url
        assert page.locator("img").count() == 0

    page.goto(home)
    opened(link="All the chat around it")
    opened(link="Chat")
    page.get_by_label("Words").press_sequentially("onerror")
    opened()
    assert page.locator("mark").count() == len(ODD_NAMES) and SCRIPT in page.inner_text(".chat")
    opened(link="19:00:00")
    assert page.inner_text("#here b").startswith("WWW")
    opened(link="..")
    assert page.inner_text("h1") == ".."
    for view in ("Events", "Players", "W" * 40 + "…", "What happened"):
        opened(link=view)
    assert all(url.startswith(home.partition("?")[0]) for url in requested)
