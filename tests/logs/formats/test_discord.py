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


def test_an_account_keeps_its_first_name_and_a_webhook_is_none(tmp_path):
    hook = {"id": "9", "isBot": True, "discriminator": "0000"}
    first = export(
        {"content": "a", "author": {"id": "1", "name": "mira"}},
        {"content": "b", "author": hook | {"name": "Tor"}},
    )
    later = export(
        {
            "id": "7",
            "content": "c",
            "author": {"id": "1", "name": "zed"},
            "timestamp": "2024-01-01T00:00:00Z",
        },
        {"id": "8", "content": "Mind: the gap", "author": hook | {"name": "Quill"}},
    )
    logs = ingest(tmp_path, {"a.json": first, "b.json": later})
    assert sorted(rows(logs.chat, "speaker")) == ["Quill", "Tor", "mira", "mira"]
    assert logs.names.of("zed") == "mira"


def test_what_a_bridge_relays_as_text(tmp_path):
    relayed = [
        "<Mira> hi",
        "**Quill**: hi",
        "**Quill:** hi",
        "**Admin** Mira » hi",
        "`<Old\\_Tor>` hi",
        "[VIP] Mira: hi",
        ":speech_balloon: **[Tor]**: hi",
        "> Tor says: hi",
    ]
    own = ["Error: no such command", "The server is up: join now", ":tada: hi"]
    logs = ingest(tmp_path, {"a.json": export(*({"content": text, "author": BOT} for text in relayed + own))})
    names = ["Mira", "Quill", "Quill", "Mira", "Old_Tor", "Mira", "Tor", "Tor"]
    assert rows(logs.chat, "speaker", "text") == [(n, "hi") for n in names] + [
        ("bridge", text) for text in own
    ]


def test_a_mention_by_nickname_counts_once_in_both_kinds_of_export(tmp_path):
    users = [{"id": "5", "name": "kq", "nickname": "Tor"}, {"id": "6", "name": "tm", "nickname": "Tor Marsh"}]
    header, said = "AuthorID,Author,Date,Content,Attachments,Reactions", "@Tor Marsh and @Tor, not @Torn"
    files = {
        "a.json": export({"content": said, "mentions": users}),
        "Keep - Text - raids [2].csv": [header, f'"1","mira","2023-11-05T21:00:01+02:00","{said}","",""'],
    }
    assert rows(ingest(tmp_path, files).chat, "text") == ["@tm and @kq, not @Torn"]
