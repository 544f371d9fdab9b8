import pyarrow as pa
import pytest
from support.game_logs import ingest, rows
from support.tables import load, write_csv

from worldchat.config.settings import Settings, check
from worldchat.logs.ids import find_ids
from worldchat.logs.masking import Mask, as_shown

HEADER = ("time", "speaker", "text", "world", "channel", "id")
ROWS = [
    (0, "Mira", "hi", "MiraBase", "say", ""),
    (1, "Say", "yo", "bay", "dm-MIRA", "mira7"),
    (2, "Mira", "ok", "", "", "12"),
]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    return write_csv(tmp_path / "chat.csv", ROWS, HEADER)


def test_ids_depend_on_the_secret_and_labels_attach_either_way(path):
    plain, hidden = (load(path, pseudonymise=own).chat["id"].combine_chunks() for own in (False, True))
    assert [a == b for a, b in zip(plain, hidden, strict=True)] == [False, False, True]
    for labelled in (plain, hidden):
        wanted = pa.array([*labelled.to_pylist()[::-1], "12.0", "unknown"])
        for chat in (plain, hidden):
            assert find_ids(wanted, [chat[:2], chat[2:]]).tolist() == [2, 1, 0, 2, -1]
    path.with_name("secret").unlink()
    assert set(load(path, pseudonymise=True).chat["id"].to_pylist()) & set(hidden.to_pylist()) == {"12"}


def test_settings_match_values_as_they_were_logged(path):
    logs = load(path, pseudonymise=True)
    mira = logs.chat["speaker"][0].as_py()
    assert logs.chat["world"].to_pylist() == [f"{mira}Base", "bay", None]
    assert logs.chat["channel"].to_pylist() == ["say", f"dm-{mira}", None]
    given = {
        "split": {"by": "world", "test_worlds": ["Mi*", "b?y"]},
        "map": {"worlds": ["MiraBase"]},
        "conversations": {"channels": [{"name": "DM-mira", "reach": "world"}], "notices": ["say"]},
    }
    shown = as_shown(check(Settings, given), logs.mask)
    assert (shown.split.test_worlds, shown.map.worlds) == ([f"{mira}Base", "bay"], [f"{mira}Base"])
    assert (shown.conversations.channels[0].name, shown.conversations.notices) == (f"dm-{mira}", ["say"])


def test_names_inside_words():
    mask = Mask({"Mira": "A", "Zorblaxx": "B", "Al": "C"})
    assert mask.text("MiraBase mira2 toMira admirable Miracle megazorblaxxes AlBase") == (
        "ABase A2 toA admirable Miracle megaBes AlBase"
    )


def test_who_banned_and_why_is_read_and_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    bans = ["time,type,player,Banned by,reason", "2020-01-01 10:00,ban,Mira,Quill,Mira lied to Quill"]
    files = {"logs/bans.csv": [*bans, "2020-01-01 11:00,kick,Mira,Console,console says no"]}
    columns = ("participants", "by", "reason")
    plain = ingest(tmp_path, files, chat=[], events=[str(tmp_path / "logs")])
    assert rows(plain.events, *columns)[0] == (["Mira"], "Quill", "Mira lied to Quill")
    hidden = ingest(tmp_path, {}, chat=[], events=[str(tmp_path / "logs")], pseudonymise=True)
    mira, quill = map(hidden.names.of, ("Mira", "Quill"))
    assert rows(hidden.events, *columns) == [
        ([mira], quill, f"{mira} lied to {quill}"),
        ([mira], "Console", "console says no"),
    ]
