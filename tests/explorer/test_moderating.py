"""The queue, verdicts and the search by meaning."""

import html
import io
import re

import pandas as pd
import pyarrow as pa
import pytest
import yaml
from support.encoder import encoder_folder
from support.pages import SCRIPT, at, book_of, client_of, put_table, small_server, text_of

from worldchat.cli import main
from worldchat.config.settings import Settings
from worldchat.corpus.encoder import EncoderUnavailable
from worldchat.descriptions import meanings
from worldchat.explorer.app import create_app
from worldchat.history.flagged import FLAGGED

MORE = [
    (at("27 10:00"), "Ann", "a thief has robbed my chest"),
    (at("27 10:01"), "Bob", "the server’s so slow and choppy"),
]


@pytest.fixture
def settings(tmp_path):
    values = small_server(tmp_path, more=MORE).model_dump(mode="json")
    values["input"]["labels"] = str(tmp_path / "labels")
    values["activities"] = [{"name": "bad_quarrels", "sounds_like": ["abuse"]}]
    book = book_of(settings := Settings.model_validate(values))
    about = {
        "activity": "bad_quarrels",
        "target": "Ann",
        "target_named": True,
        "lines_back": 0,
        "mutual": False,
    }
    rows = [
        line | about | {"score": 5.0, "item": int(line["speaker"] == "Cy")}
        for line in book.lines(range(len(book.messages)))
        if line["speaker"] in ("Cy", SCRIPT)
    ]
    put_table(book.results, "flagged", pa.Table.from_pylist(rows, FLAGGED))
    return settings


def forms(page):
    """The fields of each verdict's form."""
    found = []
    for form in re.findall(r'<form class="verdict".*?</form>', page.text, re.DOTALL):
        found.append({})
        for name, value in re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', form):
            found[-1].setdefault(name, []).append(html.unescape(value))
    return found


def test_a_verdict_takes_an_item_out_of_the_queue_and_can_be_undone(settings, tmp_path):
    client = client_of(settings)
    page = client.get("/flagged")
    assert re.search("19 lines · Ann did not join in bad quarrels Cy at Ann.*onerror", text_of(page.text))
    assert SCRIPT not in page.text
    *_, flood, other = forms(page)
    for form in (flood, flood, other):
        after = client.post("/verdicts", data=form | {"verdict": "yes"}, follow_redirects=True)
    assert (
        "Nothing waits for a verdict" in after.text
        and len(pd.read_csv(tmp_path / "labels/verdicts.csv")) == 20
    )
    client.post("/verdicts", data=forms(client.get("/flagged?verdict=yes"))[0] | {"verdict": "undo"})
    assert "1 line · Ann did not join in bad quarrels Cy" in text_of(client.get("/flagged").text)


def test_an_incident_that_is_refused_leaves_every_list(settings):
    client = client_of(settings)
    [form] = forms(client.get("/flagged?only=incidents"))
    listed = "/events?from=2024-03-26&to=2024-03-26"
    assert "bad quarrels" in client.get(listed).text.partition("</form>")[2]
    client.post("/verdicts", data=form | {"verdict": "no"})
    assert not forms(client.get("/flagged?only=incidents"))
    assert "bad quarrels" not in client.get(listed).text.partition("</form>")[2]


def test_only_our_own_form_with_the_token_writes(settings, tmp_path):
    client, stranger = client_of(settings), create_app(settings, "sesame").test_client()
    form = forms(client.get("/flagged"))[-1] | {"verdict": "no"}
    refused = [
        stranger.post("/verdicts", data=form),
        client.post("/verdicts", data=form | {"proof": ""}),
        client.post("/verdicts", data=form, headers={"Origin": "http://localhost:9"}),
        client.post("/verdicts", data=form, headers={"Origin": "null", "Sec-Fetch-Site": "same-site"}),
        client.get("/verdicts", query_string=form),
        client.post("/verdicts", data=form | {"line": "other/m1"}),
    ]
    assert [answer.status_code for answer in refused] == [403, 403, 403, 403, 405, 400]
    assert not (tmp_path / "labels").exists()
    assert client.post("/verdicts", data=form | {"back": "//example.org"}).location == "/flagged"


def find(settings, tmp_path, capsys, *arguments):
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(settings.model_dump(mode="json")))
    assert main(["find", *arguments, "--config", str(tmp_path / "my.yaml"), "--format", "csv"]) == 0
    printed = capsys.readouterr()
    return pd.read_csv(io.StringIO(printed.out)).text.tolist(), printed.err


def test_a_question_finds_lines_that_share_no_word_with_it(settings, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(meanings, "MOST_ENCODED", 10)
    monkeypatch.setattr(
        meanings, "built_in_lines", lambda name: ["you stole my stuff", "the game is lagging"]
    )
    text = settings.text.model_copy(update={"encoder": str(encoder_folder())})
    settings = settings.model_copy(update={"text": text})
    found, said = find(settings, tmp_path, capsys, "who stole from whom")
    assert (
        sorted(found) == [MORE[0][2], "stop stealing"] and "the latest 10 messages, from 2024-03-25" in said
    )
    assert find(settings, tmp_path, capsys, "lag", "--player", "bob")[0] == [MORE[1][2], "you took my flag"]
    page = text_of(client_of(settings).get("/chat?q=complaints+about+lag").text)
    assert "such LAG" in page and "so slow" in page and "good evening" not in page


def test_offline_it_goes_by_words_and_says_so(settings, tmp_path, capsys, monkeypatch):
    def offline(*_):
        raise EncoderUnavailable("No network.")

    monkeypatch.setattr(meanings, "fetch_encoder", offline)
    found, said = find(settings, tmp_path, capsys, "complaints about lagging")
    assert found == ["such LAG tonight"] and "Only words are searched" in said
    assert find(settings, tmp_path, capsys, "“server's so”")[0] == [MORE[1][2]]
    assert "Only words are searched" in client_of(settings).get("/chat?q=lag").text
