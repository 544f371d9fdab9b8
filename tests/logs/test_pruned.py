"""`input.history`: logs that are pruned, rotated, packed, trimmed or edited."""

import gzip
import json
import os
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest
from support import snakemake
from support.game_logs import write
from support.tables import load, said, write_csv

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.discovery import HISTORY_INDEX, list_files
from worldchat.logs.normalising import normalise
from worldchat.logs.schema import SCHEMAS


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Each run starts without results or a cache."""
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "private"))

    def run(**settings):
        settings = Input(**{"chat": tmp_path / "logs", "history": str(tmp_path / "history")} | settings)
        shutil.rmtree(tmp_path / "chat", ignore_errors=True)
        outputs = {kind: tmp_path / kind for kind in SCHEMAS}
        logs = normalise(list_files(settings), settings, outputs)
        logs.chat, logs.events = (pq.read_table(outputs[kind]).cast(SCHEMAS[kind]) for kind in SCHEMAS)
        for file in logs.files:
            records, *outcomes = (count for count in vars(file.account).values() if isinstance(count, int))
            assert records == sum(outcomes)
        return logs

    return run


def day(name, *texts):
    bodies = [f"UUID of player {name} is 0a1b2c3d-0000-4000-8000-0123456789ab", f"{name} joined the game"]
    bodies += [f"<{name}> {text}" for text in texts]
    return [f"[10:00:{second:02}] [Server thread/INFO]: {body}" for second, body in enumerate(bodies)]


def test_pruned_logs_keep_their_rows_ids_and_players_under_later_settings(tmp_path, run):
    days = {
        "logs/2020-04-01-1.log": day("Mira", "hi"),
        "logs/2020-04-02-1.log": day("Miro", "new name", "ok"),
    }
    write(tmp_path, days)
    whole, later = run(), load(tmp_path / "logs", timezone="Asia/Tokyo", ignore_text="hi")
    assert set(whole.chat["speaker"].to_pylist()) == {"Mira"}
    for name in days:
        (tmp_path / name).unlink()
        pruned = run()
        assert (pruned.chat, pruned.events) == (whole.chat, whole.events)
    changed = run(chat={"path": tmp_path / "logs", "timezone": "Asia/Tokyo"}, ignore_text="hi")
    assert (changed.chat, changed.events) == (later.chat, later.events)
    with pytest.raises(WorldchatError, match="no such file"):
        run(chat=tmp_path / "lgos")


def test_a_log_that_is_rotated_and_packed_counts_once_though_its_date_was_a_guess(tmp_path, run):
    write(tmp_path, {"logs/latest.log": day("Mira", "hi")})
    run()
    (tmp_path / "logs/2020-04-01-1.log.gz").write_bytes(
        gzip.compress("\n".join(day("Mira", "hi", "bye")).encode())
    )
    write(tmp_path, {"logs/latest.log": day("Mira", "morning")})
    logs = run()
    assert sorted(logs.chat["text"].to_pylist()) == ["bye", "hi", "morning"]
    assert not any(file.is_gone for file in logs.files)


def test_a_log_without_a_date_keeps_that_which_a_pruned_one_gave_it(tmp_path, run):
    write(tmp_path, {"logs/2020-04-01-1.log": day("Mira", "hi"), "logs/latest.log": day("Brann", "later")})
    os.utime(tmp_path / "logs/latest.log", (0, 1_700_000_000))
    chat = run().chat
    assert [time.day for time in chat["time"].to_pylist()] == [1, 1]
    (tmp_path / "logs/2020-04-01-1.log").unlink()
    assert run().chat == chat


ROWS = [(second, "a", f"line {second}") for second in (0, 10, 10, 20, 30, 40)]
STRAY = (-(10**9), "a", "stray")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (ROWS[:3], ROWS[3:], ROWS),  # Emptied and written anew.
        (ROWS[:5], ROWS[2:3] + ROWS[3:], ROWS),  # Its start was cut off.
        (ROWS, [(0, "a", "mended"), *ROWS[1:4], *ROWS[5:]], None),
        (ROWS, [(time, "b", text) for time, _, text in ROWS], None),
        (ROWS, [(time + 3600, *rest) for time, *rest in ROWS], None),
        ([*ROWS[:2], STRAY, *ROWS[2:]], ROWS, None),
    ],
)
def test_a_rewritten_file_leaves_only_what_was_cut_off(tmp_path, run, before, after, expected):
    write_csv(tmp_path / "logs/a.csv", before)
    run()
    write_csv(tmp_path / "logs/a.csv", after)
    assert said(run()) == said(run()) == (expected or after)


def test_a_log_that_is_taken_off_the_list_has_not_gone(tmp_path, run):
    paths = [write_csv(tmp_path / f"logs/{number}.csv", [row]) for number, row in enumerate(ROWS[:2])]
    run()
    assert said(run(chat=paths[1])) == ROWS[1:2]


def test_under_pseudonymise_the_history_shows_no_name(tmp_path, run):
    path = write_csv(tmp_path / "logs/Quillon.csv", [(0, "Quillon", "I am Quillon")])
    plain = run().chat
    hidden = load(path, pseudonymise=True).chat
    path.unlink()
    assert run(pseudonymise=True).chat == hidden
    for file in (tmp_path / "history").iterdir():
        assert b"Quillon" not in file.read_bytes()
        assert not file.read_bytes().startswith(b"PAR1")
    (tmp_path / "secret").rename(tmp_path / "away")
    with pytest.raises(WorldchatError, match="another secret"):
        run(pseudonymise=True)
    (tmp_path / "away").replace(tmp_path / "secret")
    assert run().chat == plain


def test_a_damaged_or_newer_history_stops_the_run(tmp_path, run):
    path, index = write_csv(tmp_path / "logs/a.csv", ROWS), tmp_path / "history" / HISTORY_INDEX
    run()
    path.unlink()
    next(index.parent.glob("*.rows")).write_bytes(b"PAR1")
    with pytest.raises(WorldchatError, match="missing or damaged"):
        run()
    index.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(WorldchatError, match="Upgrade"):
        run()


@pytest.mark.slow
def test_the_workflow_reads_the_history_as_an_input(tmp_path):
    def run(**settings):
        done = snakemake(tmp_path, {"results": "out", "input": {"chat": ["logs"], **settings}}, "normalise")
        assert done.returncode == 0, done.stdout
        return done.stdout, list(pd.read_parquet(tmp_path / "out/normalised/chat.parquet").text)

    paths = [write_csv(tmp_path / f"logs/{text}.csv", [(n, "a", text)]) for n, text in enumerate("xyz")]
    run(history="kept")
    paths[0].unlink()
    assert run(history="kept")[1] == ["x", "y", "z"]
    made = (tmp_path / "out/normalised/events.parquet").stat().st_mtime_ns
    run(history="kept")
    assert (tmp_path / "out/normalised/events.parquet").stat().st_mtime_ns == made
    shutil.rmtree(tmp_path / "kept")
    assert run(history="kept")[1] == ["y", "z"]
    paths[1].unlink()
    told, texts = run()
    assert texts == ["z"]
    assert "gone since the last run, with 1 message: logs/y.csv" in told
