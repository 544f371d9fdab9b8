from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pytest

from worldchat.descriptions.verdicts import Verdicts, record
from worldchat.errors import WorldchatError
from worldchat.logs.ids import keyed
from worldchat.logs.pseudonyms import local_secret

LINES = [("abuse", "12"), ("abuse", "=b"), ("threats", "12"), ("abuse", "c")]


@pytest.mark.parametrize(
    "saved",
    [
        b"id,activity,verdict\n12,abuse,yes\n=b,abuse,no\n",
        b"\xef\xbb\xbfVerdict;ID;Activity;note\r\nTRUE;12.0;Abuse;caf\xc3\xa9\r\n;c;abuse;\r\nN ;'=b;abuse;\r\n;;;",
        "id\tactivity\tverdict\n12\tabuse\tno\n=b\tabuse\t0\n12\tabuse\ty".encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it_is_read_and_added_to(tmp_path, saved):
    (tmp_path / "verdicts.csv").write_bytes(saved)
    assert Verdicts.read(tmp_path).on(LINES) == ["yes", "no", None, None]
    record(tmp_path, {"abuse": ["12", "c"], "threats": ["12"]}, False)
    record(tmp_path, {"abuse": ["=b"]}, None)
    assert Verdicts.read(tmp_path).on(LINES) == ["no", None, "no", "no"]


def test_a_click_keeps_notes_and_the_separator_and_writes_no_formula(tmp_path):
    typed = 'id;activity;verdict;Who said\na;abuse;yes;"Zoë; really"\n'
    (tmp_path / "verdicts.csv").write_text(typed, "utf-8")
    record(tmp_path, {"abuse": ["a", "=b"]}, False)
    saved = pd.read_csv(tmp_path / "verdicts.csv", sep=";").fillna("")
    assert saved.to_dict("list") == {
        "id": ["a", "'=b"],
        "activity": ["abuse"] * 2,
        "verdict": ["no"] * 2,
        "Who said": ["Zoë; really", ""],
    }


@pytest.mark.parametrize(
    ("saved", "cure"),
    [
        ("id,activity,verdict\na,abuse,maybe\n", "line 2: the verdict should be yes, no or empty"),
        ("id,activity,verdict\na,,yes\n", "line 2: a verdict needs"),
        ("id,verdict\na,yes\n", "no column `activity`"),
    ],
)
def test_a_broken_file_is_named_and_never_overwritten(tmp_path, saved, cure):
    (tmp_path / "verdicts.csv").write_text(saved)
    with pytest.raises(WorldchatError, match=f"verdicts.csv.*{cure}"):
        record(tmp_path, {"abuse": ["b"]}, True)
    assert (tmp_path / "verdicts.csv").read_text() == saved


def test_writers_at_once_lose_nothing(tmp_path):
    ids = [f"m{number}" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id_: record(tmp_path / "new", {"abuse": [id_]}, True), ids))
    assert sorted(pd.read_csv(tmp_path / "new/verdicts.csv").id) == sorted(ids)


def test_a_verdict_outlives_a_switch_to_pseudonyms(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    record(tmp_path, {"abuse": ["agcponu5zbsbg"]}, True)
    ids = keyed(pa.array(["lgxt3hpvr5ubu", "agcponu5zbsbg"]), local_secret())
    assert Verdicts.read(tmp_path).by_row(["abuse"], [ids]) == {"abuse": {1: True}}
