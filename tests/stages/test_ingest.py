import hashlib
import json

import pandas as pd
from support import snakemake
from support.tables import write_csv


def test_ingest_accounts_for_each_file_and_leaks_no_name(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "private"))
    first = write_csv(tmp_path / "logs {a}" / "1.csv", [(0, "Mirabel", "hi Quillon"), (5, "Quillon", " ")])
    write_csv(
        first.with_name("2.csv"), [(0, "Mirabel", "hi Quillon"), (9, "Quillon", "yo"), (10, "Strangerine")]
    )
    config = {"input": {"chat": ["logs {a}"], "max_rejected": 0.5, "pseudonymise": True}}
    run = snakemake(tmp_path, config, "ingest")
    assert run.returncode == 0, run.stdout
    assert "Read 2 messages and 0 events from 2 files" in run.stdout
    results = tmp_path / "results"
    assert pd.read_csv(results / "tables/ingest.csv").to_numpy().tolist() == [
        ["logs {a}/1.csv", "table", 2, 1, 0, 1, 0, 0, 0, "utf-8"],
        ["logs {a}/2.csv", "table", 3, 1, 0, 0, 0, 1, 1, "utf-8"],
    ]
    assert pd.read_csv(results / "normalised/rejected.csv")["line"].tolist() == [4]
    chat = pd.read_parquet(results / "normalised/chat.parquet")
    assert chat["text"][0] == f"hi {chat['speaker'][1]}"
    assert pd.read_parquet(results / "normalised/events.parquet").empty
    source = json.loads((results / "normalised/sources.json").read_text())["files"][0]
    assert source["sha256"] == hashlib.sha256(first.read_bytes()).hexdigest()
    written = b"".join(path.read_bytes() for path in results.rglob("*") if path.is_file())
    assert not [name for name in (b"Mirabel", b"Quillon", b"Strangerine") if name in written]
