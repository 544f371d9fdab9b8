import json

import pytest
from support.game_logs import everything, ingest, rows

from worldchat.errors import WorldchatError

BOT = {"id": "6", "name": "bridge", "isBot": True}
EMBED = {"title": "", "description": "at the gate", "author": {"name": "Quill"}}


def export(*messages, **about):
    usual = {"type": "Default", "timestamp": "2023-11-05T21:00:01+02:00", "author": {"name": "mira"}}
    listed = [usual | {"id": str(number)} | message for number, message in enumerate(messages)]
    return json.dumps({"guild": {"name": "Keep"}, "channel": {"name": "raids"}, **about, "messages": listed})


def test_an_embed_is_chat_only_from_a_bot_that_says_nothing_else(tmp_path):
    text = export(
        {"content": "", "author": BOT, "embeds": [EMBED, {"title": "restart"}]},
        {"content": "look", "author": BOT, "embeds": [EMBED]},
        {"content": "", "author": BOT, "embeds": [EMBED], "attachments": [{}]},
        {"content": "", "embeds": [EMBED]},
        {"content": "Pinned a message.", "type": "ChannelPinnedMessage"},
        {"content": "yes", "type": "Reply"},
    )
    logs = ingest(tmp_path, {"a.json": text})
    assert rows(logs.chat, "speaker", "text") == [
        ("Quill", "at the gate"),
        ("bridge", "restart"),
        ("bridge", "look"),
        ("mira", "yes"),
    ]
    assert (logs.files[0].account.empty, logs.files[0].account.skipped) == (2, 1)


def test_account_ids_stay_out(tmp_path):
    mention = {"content": "<@4455> and <@!7788> \ud83d", "mentions": [{"id": "4455", "name": "quill"}]}
    logs = ingest(tmp_path, {"a.json": export(mention)})
    assert rows(logs.chat, "text") == ["@quill and @someone \ufffd"]


def test_the_later_export_has_the_last_word(tmp_path):
    new = export({"content": "edited"}, {"content": "same"}, exportedAt="2024-02-01")
    old = export({"content": "typo"}, {"content": "same"}, exportedAt="2024-01-01")
    assert sorted(rows(ingest(tmp_path, {"a.json": new, "b.json": old}).chat, "text")) == ["edited", "same"]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (export({"content": "a"}, {"content": "b"})[:-20], "truncated"),
        (export({"content": "a"})[:-2], "truncated"),
        (export({"content": "a", "embeds": "HERE"}).replace('"HERE"', "[" * 70 + "]" * 70), "deeper than 64"),
        (export({"content": "a", "embeds": "HERE"}).replace('"HERE"', "[" * 10**5), "deeper than 64"),
    ],
    ids=["cut in a message", "cut after one", "deep", "endless"],
)
def test_damaged_json_is_an_error(tmp_path, text, word):
    with pytest.raises(WorldchatError, match=rf"a\.json.*{word}"):
        ingest(tmp_path, {"a.json": text})


def test_csv_with_numbered_names_and_notices(tmp_path):
    lines = [
        "AuthorID,Author,Date,Content,Attachments,Reactions",
        '"281029674837082113","Ric#0018","25-Mar-21 07:29 PM","a ""b""\nc","","",',
        '"281029674837082114","Ric#0019","25-Mar-21 07:30 PM","namesake","","",',
        '"281029674837082114","Ric#0019","25-Mar-21 07:31 PM","Joined the server.","","",',
    ]
    logs = ingest(tmp_path, {"Keep - Text - raids [123].csv": lines})
    assert rows(logs.chat, "time", "world", "channel", "speaker", "text") == [
        ("2021-03-25 19:29:00", "Keep", "raids", "Ric", 'a "b"\nc'),
        ("2021-03-25 19:30:00", "Keep", "raids", "Ric (2)", "namesake"),
    ]
    assert "28102967" not in everything(logs)
