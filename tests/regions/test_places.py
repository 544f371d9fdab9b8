"""Places for chat that has none, from its speakers' own events."""

import datetime

import numpy as np
import pandas as pd
import pytest
from support import snakemake
from support.pages import client_of, text_of

import worldchat
from worldchat.cli.options import load_settings
from worldchat.corpus.encoding import encode_events, encode_messages
from worldchat.logs.normalising import read_logs
from worldchat.regions.places import infer_places

START = datetime.datetime(2021, 3, 1)


def table(columns, rows):
    frame = pd.DataFrame(rows, columns=["time", *columns.split()])
    return frame.assign(time=START + pd.to_timedelta(frame.time, "s"))


def inferred(chat, events):
    chat, events = read_logs(chat.assign(text="hi"), events.assign(type="dig"))
    messages = encode_messages(chat)
    found = infer_places(messages, encode_events(events, messages))
    return found.given_to(messages).x.tolist(), found.within


def test_a_message_takes_the_place_of_its_speakers_nearest_event_in_its_world():
    events = [
        (100, "Ana", 1, 0, "a"),
        (150, "Ana|Bo", 2, 0, "a"),
        (111, "Cy", 3, 0, "a"),
        (141, "Bo", 4, 0, "b"),
    ]
    chat = [(110, "Ana", "a", None), (130, "Ana", "a", None), (140, "Bo", "a", None), (145, "Ana", "a", 7)]
    chat += [(146, "Di", "a", None), (147, "Ana", "b", None), (231, "Ana", "a", None)]
    chat = table("speaker world x", chat).assign(y=lambda rows: rows.x)
    places, within = inferred(chat, table("participants x y world", events))
    assert within == 80 and places == pytest.approx([1, 2, 2, 7, np.nan, np.nan, np.nan], nan_ok=True)


def test_events_from_a_plugins_own_store_place_the_servers_chat():
    chat = table("speaker world", [(5, "Ana", "server")])
    assert inferred(chat, table("participants x y world", [(1, "Ana", 9, 0, "overworld")]))[0] == [9]


@pytest.mark.parametrize(("stay", "within"), [(10, 10), (200, 80), (3000, 640)])
def test_the_time_follows_how_long_players_stay_in_one_place(stay, within):
    """After less than half a stay most are still there, and after more most are anywhere."""
    homes = np.random.default_rng(0).uniform(0, 1000, (6000, 2))
    events = [(time, "Ana", *homes[time // stay]) for time in range(0, 60_000, 10)]
    assert inferred(table("speaker", [(0, "Ana")]), table("participants x y", events))[1] == within


@pytest.mark.slow
def test_the_map_and_the_explorer_use_inferred_places_and_no_model_does(tmp_path):
    talk = {0: "salmon river fishing", 40: "diamonds tunnel mining"}
    homes = [(time, "Ana" if time % 1400 else "Bo", 40 * (time % 1400 > 0)) for time in range(0, 42_000, 700)]
    chat = table("id speaker text", [(time + 3, f"m{time}", who, talk[x]) for time, who, x in homes])
    events = [(time, f"e{time}", "dig" if x else "fish", who, x, 0) for time, who, x in homes]
    events = table("id type participants x y", events)
    chat.to_csv(tmp_path / "chat.csv", index=False)
    events.to_csv(tmp_path / "events.csv", index=False)
    config = {"input": {"chat": ["chat.csv"], "events": ["events.csv"]}, "models": ["volume"]}
    config |= {"activities": [{"name": "dig", "type": "dig"}], "split": {"test_from": "auto", "gap": "1min"}}
    config |= {"detection": {"grids": [{"square": 8, "span": "1min"}, {"span": "1min"}]}}
    config |= {"forensics": {"spans": []}}
    run = snakemake(tmp_path, config | {"results": str(tmp_path / "results")}, "map", "detection")
    assert run.returncode == 0, run.stdout

    def read(name):
        return pd.read_csv(tmp_path / f"results/tables/{name}.csv")

    assert read("inferred_places").iloc[1].tolist() == ["m700", 40, 0, "e700", 3]
    assert read("map_events").to_numpy().tolist() == [["dig", 40, 0, 30], ["fish", 0, 0, 30]]
    terms = read("map_terms").groupby("region").term.agg(set).tolist()
    assert terms == [set(text.split()) for text in talk.values()]
    assert worldchat.map_world(chat, events)[1].term.tolist() == read("map_terms").term.tolist()
    # With those places, squares would tell every dig from every other moment.
    on_squares, on_time = (row for _, row in read("detection").sort_values("square").iterrows())
    assert np.isnan(on_squares.auc) and "coordinates" in on_squares.note and on_time.auc == 0.5
    assert pd.read_parquet(tmp_path / "results/normalised/chat.parquet").x.isna().all()

    client = client_of(load_settings(tmp_path / "my.yaml"))
    page = text_of(client.get("/map?region=1").text)
    for shown in ("100% of these messages’ places are inferred", "30 messages said there", "dig: 30 events"):
        assert shown in page
    assert "near 40, 0 (inferred" in text_of(client.get("/messages/m700").text)
