"""All chat here is model-written."""

import json
import math
import random
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.encoder import SpellingEncoder
from support.worlds import SECOND, encoded, random_world

from worldchat.cli import main
from worldchat.config.settings import Settings, check
from worldchat.corpus.encoder import DEFAULT_ENCODER
from worldchat.corpus.encoding import encode_chat
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import save_messages
from worldchat.corpus.words import save_words
from worldchat.descriptions.lines import built_in_lines
from worldchat.descriptions.matching import scorer_for
from worldchat.descriptions.scorer import Scorer
from worldchat.detection.incidents import described as by_description
from worldchat.detection.incidents import finding
from worldchat.detection.incidents.finding import choose_grid, listed, trained_incidents
from worldchat.detection.incidents.unusual import find_bursts, unusual_incidents
from worldchat.detection.models.base import Training, train_model
from worldchat.detection.models.specs import specs_of
from worldchat.errors import WorldchatError
from worldchat.logs.schema import CHAT, EVENTS
from worldchat.results.arrays import write_arrays
from worldchat.results.files import write_document
from worldchat.results.folder import Results
from worldchat.results.parquet import write_parquet
from worldchat.stages import incidents
from worldchat.stages.job import Job
from worldchat.stages.records import require

PEACE = [
    f"{opening} {thing}"
    for opening in ("I am building", "look at", "I just finished", "we should repaint", "where did you put")
    for thing in ("the barn", "my tower", "the bridge", "that garden", "the boat", "a windmill")
] + ["lol", "nice", "thanks", "ok", "good morning", "I killed a zombie", "damn", "love you guys"]
INSULTS = ["ur such a moron", "stfu you clown", "no one wants you here, jerk", "you're a disgusting idiot"]
INSULTS += ["screw you", "get lost, you stupid loser"]
VOLCANO = ["the volcano is erupting", "volcano!!", "did you see the volcano", "run from that volcano"]


def peace(count=600, **where):
    draw = random.Random(0)
    return [
        {"time": 40 * i * SECOND, "speaker": f"p{draw.randrange(6)}", "text": draw.choice(PEACE), **where}
        for i in range(count)
    ]


def scene(start, texts, speakers, **where):
    return [
        {"time": (start + 7 * i) * SECOND, "speaker": speakers[i % len(speakers)], "text": text, **where}
        for i, text in enumerate(texts)
    ]


def messages_of(chat, encoder=None):
    return encode_chat(pa.Table.from_pylist(chat, CHAT).sort_by("time"), ["chat"], encoder)


def unusual(chat, grid=None, count=10):
    messages, grid = messages_of(chat), grid or Grid(120)
    return listed(unusual_incidents(messages, grid, count), messages, "unusual", grid)


@pytest.fixture(scope="module")
def described():
    """The incidents of `abuse` and of `fights`, by spelling alone."""
    scorer = Scorer.learn({name: {"sounds_like": [name]} for name in ("abuse", "fights")}, None)

    def rows(chat, of_abuse=None):
        messages, verdicts = messages_of(chat), {"abuse": of_abuse or {}, "fights": {}}
        found = by_description.described_incidents(scorer, verdicts, messages, Grid(120), 10)
        return [listed({name: found[name]}, messages, "described", Grid(120)) for name in verdicts]

    return rows


def findings(rows):
    return [row for row in rows if row["match"] == "strong"]


def test_bursts_equal_a_naive_count():
    messages, grid = messages_of(random_world(1, 160, seconds=500)[0]), Grid(200, 6)
    groups, words = Groups.of(messages, grid), messages.words["chat"]
    bursts = find_bursts(messages, groups, np.ones(len(words.vocabulary), bool))
    said = {
        (groups.cell[row], messages.speaker[row], word): row
        for row in np.flatnonzero(~np.isnan(messages.x))
        for word in words[np.array([row])].flat
    }
    expected = {}
    for group in range(len(groups)):
        rows, at = (
            set(groups.rows_of(group, messages)),
            {a: groups.position(group, a) for a in ("world", "x", "y")},
        )
        inside = [key for key, row in said.items() if row in rows]
        rest = {key: row for key, row in said.items() if row not in rows}
        world = {key: row for key, row in rest.items() if messages.world[row] == at["world"]}
        place = [
            key
            for key, row in world.items()
            if all(0 <= getattr(messages, a)[row] - 3 * at[a] < 6 for a in "xy")
        ]
        for word, players in Counter(word for _, word in {key[1:] for key in inside}).items():
            rate = (sum(key[2] == word for key in rest) + 2) / (len(rest) + 1000)
            for scope, prior in [(world, 5000), (place, 1000)]:
                rate = (sum(key[2] == word for key in scope) + prior * rate) / (len(scope) + prior)
            if (others := players - 1) > (usual := rate * len(inside)):
                expected[group, word] = others * math.log(others / usual) - others + usual
    found = dict(zip(zip(bursts.group, bursts.word, strict=True), bursts.surprise, strict=True))
    assert len(expected) > 20 and found == pytest.approx(expected)


def test_several_players_are_unusual_and_one_players_flood_is_not():
    flood = scene(3001, ["buy gold at goldsite now"] * 60, ["spammer"])
    first, *others = unusual(peace() + flood + scene(9001, VOLCANO, "abcd"))
    assert (first["match"], first["start"], first["end"]) == ("strong", 9001 * SECOND, 9022 * SECOND)
    assert first["words"][0] == "volcano" and first["players"][:4] == [*"abcd"]
    assert others and not any(row["match"] == "strong" or "gold" in row["words"] for row in others)


def test_goodbyes_are_not_unusual():
    chat = peace() + scene(9001, ["bye all", "goodnight all", "bye, sleep well all", "goodnight!"], "abcd")
    assert not findings(unusual(chat))


def test_words_are_shown_as_they_were_typed_and_without_fillers():
    lines = ["TNT's fuse with them", "with TNT's fuse!", "them with TNT's fuse", "whose TNT's fuse!"]
    assert set(unusual(peace() + scene(9001, lines, "abcd"))[0]["words"]) == {"TNT's", "fuse"}


def test_chat_in_a_random_order_seldom_holds_a_finding(described):
    """So many lines match that some fall together by chance, and would pass a fixed bar."""
    lines = built_in_lines("ordinary")[:450] + built_in_lines("abuse")[:75] + built_in_lines("fights")[:75]
    lists = []
    for seed in range(6):
        shuffled = random.Random(seed).sample(lines, len(lines))
        chat = [
            row | {"time": row["time"] // 4, "text": text}
            for row, text in zip(peace(), shuffled, strict=True)
        ]
        lists += [*described(chat), unusual(chat)]
    assert all(rows[0]["score"] > 2 for rows in lists[::3])
    assert sum(bool(findings(rows)) for rows in lists) <= len(lists) / 3


@pytest.mark.parametrize(
    ("usual", "elsewhere", "grid"),
    [({"world": "a"}, {"world": "b"}, Grid(120)), ({"x": 1, "y": 1}, {"x": 50, "y": 1}, Grid(120, 8))],
)
def test_what_a_world_or_place_often_says_is_unusual_only_elsewhere(usual, elsewhere, grid):
    often = [row for start in range(1, 30_000, 1500) for row in scene(start, VOLCANO, "abcd", **usual)]
    chat = peace(**usual) + peace(5000, **elsewhere) + often + scene(5001, VOLCANO, "abcd", **elsewhere)
    first, second, *_ = (row for row in unusual(chat, grid, 1000) if "volcano" in row["words"])
    assert elsewhere.items() <= first.items() and first["score"] > 2 * second["score"]


def test_an_incident_across_two_stretches_is_listed_once(monkeypatch):
    monkeypatch.setattr(finding, "_STRETCH_ROWS", 310)
    [found] = [row for row in unusual(peace() + scene(11_990, VOLCANO, "abcd")) if "volcano" in row["words"]]
    assert found["end"] - found["start"] == 21 * SECOND


def test_squares_are_used_only_where_they_keep_players_together():
    grids = [Grid(1800, 4), Grid(20, 500)]
    assert choose_grid(messages_of(peace()), grids) == Grid(120)
    assert choose_grid(messages_of(peace(x=1, y=1)), grids) == Grid(600, 4)
    apart = [row | {"x": 20 * int(row["speaker"][1]), "y": 0} for row in peace()]
    assert choose_grid(messages_of(apart), grids) == Grid(120, 500)


@pytest.mark.parametrize("most_encoded", [100, 100_000])
def test_built_ins_find_a_run_of_insults_until_a_verdict_refuses_it(described, most_encoded, monkeypatch):
    monkeypatch.setattr(by_description, "MOST_ENCODED", most_encoded)
    monkeypatch.setattr("worldchat.descriptions.matching.SAMPLE_ENCODED", 60)
    chat = peace() + scene(3001, ["you are an idiot"] * 9, ["parrot"]) + scene(9001, INSULTS, "ab")
    [quarrel], fights = map(findings, described(chat))
    assert not fights and (quarrel["start"], quarrel["end"]) == (9001 * SECOND, 9036 * SECOND)
    assert set(quarrel["players"][:2]) == {"a", "b"} and {"idiot", "moron"} <= set(quarrel["words"])
    for verdict in (True, False):
        verdicts = dict.fromkeys(quarrel["lines"].tolist(), verdict)
        best = described(chat, verdicts)[0][0]
        assert (best["match"] == "strong") == verdict == (best["lines"].tolist() == [*verdicts])


def test_one_players_battle_cry_does_not_lead_the_fights(described):
    cries = ["attack them", "kill him now", "he is attacking me", "fight me", "shoot him"]
    habit = [row for start in range(1, 20_000, 900) for row in scene(start, cries, ["crier"])]
    fight = scene(22_001, ["stop hitting me", "why are you attacking", "he's shooting at us"], "abc")
    [found] = findings(described(peace() + habit + fight)[1])
    assert found["start"] == 22_001 * SECOND


def test_many_findings_do_not_hide_each_other(described):
    quarrels = [
        row
        for start in range(1, 24_000, 2000)
        for row in scene(start, INSULTS[:4], [f"{start}a", f"{start}b"])
    ]
    assert len(findings(described(peace() + quarrels)[0])) == 10


def test_a_trained_model_has_findings_only_where_it_beat_the_message_count(tmp_path):
    chat, results = peace() + scene(9001, VOLCANO, "abcd"), Results(tmp_path)
    messages, events = encoded(chat, [{"time": 9005 * SECOND, "type": "kill"}])
    [spec] = specs_of(check(Settings, {"models": ["paper"]}))
    model = train_model(spec, Training(messages, {"kill": events, "raid": events}, Grid(120)))
    assert not finding.proven(results, model)
    verdicts = {"kill": "better than message count", "raid": "cannot be told from message count"}
    rows = [{"activity": name, "model": "paper", "verdict": verdict} for name, verdict in verdicts.items()]
    results.evaluation(model.grid.name).parent.mkdir()
    write_document(results.evaluation(model.grid.name), {"rows": rows})
    found = trained_incidents(model, messages, [*verdicts], 2, finding.proven(results, model))
    assert [[one.strong for one in found[name]] for name in verdicts] == [[True, False], [False, False]]


@pytest.mark.parametrize("grid", [Grid(200, 4), Grid(35)], ids=str)
def test_a_trained_models_incidents_do_not_depend_on_the_stretches(grid, monkeypatch):
    (messages, events), [spec] = encoded(*random_world(2)), specs_of(check(Settings, {"models": ["paper"]}))
    model, groups = train_model(spec, Training(messages, {"kill": events}, grid)), Groups.of(messages, grid)
    whole = trained_incidents(model, messages, ["kill"], 4, [])["kill"]
    monkeypatch.setattr(finding, "_STRETCH_ROWS", len(messages) - 1)
    cut = trained_incidents(model, messages, ["kill"], 4, [])["kill"]
    assert [one.score for one in cut] == pytest.approx([one.score for one in whole])
    assert whole[0].score == pytest.approx(model.score(messages, groups).of(0, groups).max())
    assert set(groups.rows_of(model.score(messages, groups).of(0, groups).argmax(), messages)) <= {
        *cut[0].rows
    }


def test_offline_the_table_holds_the_unusual_and_the_target_says_why_no_more(tmp_path, caplog):
    results, chat = Results(tmp_path), peace() + scene(9001, VOLCANO, ["=a", "b", "c", "d"])
    chat += scene(3001, INSULTS[:2], "xy")
    table = pa.Table.from_pylist([row | {"id": f"m{row['time'] // SECOND}"} for row in chat], CHAT).sort_by(
        "time"
    )
    for folder in (results.chat.parent, results.encoder):
        folder.mkdir(parents=True)
    write_parquet(results.chat, table)
    write_document(results.encoder / "about.json", {"reason": "Bring it by hand."})
    messages = encode_chat(table, ["chat"])
    save_messages(results.message_arrays, [messages])
    save_words(results.words("chat"), [messages.words["chat"]])
    settings = {
        "tokenisers": ["chat"],
        "grids": [],
        "activities": ["rows"],
        "timezone": "UTC",
        "task": "incidents",
        "lines": {"rows": {"sounds_like": ["abuse"]}},
        "described": ["rows"],
        "flagged": {"rows": [], "watched": ["erupting"]},
        "labels": str(tmp_path),
    }
    files = {name: tmp_path / name for name in ("descriptions", "table", "status", "passed")}
    found, flags = [tmp_path / "described.json", tmp_path / "unusual.json"], tmp_path / "flagged.parquet"
    write_parquet(results.events, EVENTS.empty_table())
    write_arrays(results.found_conversations, {"best": np.zeros(len(chat), int)})
    (tmp_path / "verdicts.csv").write_text("id,activity,verdict\nm0,rows,yes\nlost,rows,no\n")

    def run(stage, **outputs):
        inputs = files | {"encoder": [results.encoder], "chat": results.chat, "found": found}
        inputs |= {"events": results.events, "conversations": results.found_conversations, "flagged": [flags]}
        inputs |= {"descriptions": [files["descriptions"]]} if stage is incidents.flagged else {}
        stage(Job(settings, inputs, outputs, results, 1, False))

    run(incidents.learn, descriptions=files["descriptions"])
    run(incidents.described, found=found[0])
    run(incidents.unusual, found=found[1])
    run(incidents.flagged, flagged=flags)
    run(incidents.table, **files, flagged=tmp_path / "flagged.csv")
    flagged = pd.read_csv(tmp_path / "flagged.csv").set_index("id")
    assert {"m3001", "m3008"} <= set(flagged.index[flagged.activity == "rows"]) and flagged.verdict[
        "m0"
    ] == "yes"
    assert [*flagged.index[flagged.activity == "watched"]] == [
        "m9001"
    ] and "verdicts.csv, line 3" in caplog.text
    listed, status = pd.read_csv(files["table"]), json.loads(files["status"].read_text())
    assert list(listed["rank"]) == [*range(1, 11)] and set(listed.activity) == {"unusual"}
    assert (listed.lines[0], listed.players[0][:9]) == ("m9001|m9008|m9015|m9022", "'=a|b|c|d")
    assert status["reason"] is None and "unusual: 1," in status["summary"] and "by hand" in status["summary"]
    with pytest.raises(WorldchatError, match="Bring it by hand"):
        run(require, **files)


def test_apply_needs_no_training_for_descriptions_or_the_unusual(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("worldchat.detection.incidents.applying.open_encoder", lambda *_: SpellingEncoder())
    chat = pd.DataFrame(peace() + scene(3001, INSULTS, "ab") + scene(9001, VOLCANO, "abcd"))
    chat.assign(time=pd.to_datetime(chat.time + 10**15, unit="us")).to_csv(tmp_path / "new.csv", index=False)
    config = {"results": str(tmp_path / "none"), "activities": [{"name": "rows", "sounds_like": INSULTS}]}
    (tmp_path / "my.yaml").write_text(json.dumps(config))

    def apply(*options):
        assert (
            main(["apply", "--config", str(tmp_path / "my.yaml"), str(tmp_path / "new.csv"), *options]) == 0
        )
        return capsys.readouterr().out

    time, player = (row for row in json.loads(apply("--format", "json")) if row["rank"] == 1)
    assert (time["model"], time["match"], time["start"]) == (
        "described",
        "strong",
        "2001-09-09T02:36:41+00:00",
    )
    assert player["task"] == "forensics" and player["players"] in (["a"], ["b"])
    assert "volcano" in apply("--activity", "unusual", "--top", "1")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("texts", [["idiot"], ["hi", "bye", "hello"], ["...", "?", ""], ["ok"] * 30])
def test_next_to_no_chat_holds_no_finding(described, texts):
    chat = scene(0, texts, "abc")
    assert not any(map(findings, [*described(chat), unusual(chat), unusual(chat, Grid(120, 4))]))


def test_a_log_of_nothing_but_insults_is_still_a_quarrel(described):
    assert findings(described(scene(0, INSULTS, "ab"))[0])


def test_another_script_is_matched_by_spelling_with_a_warning(caplog):
    lines, encoder = ["ты дурак", "замолчи", "ты врёшь", "уйди", "надоел"], SpellingEncoder()
    messages, encoder.name = messages_of(peace(50) + scene(901, lines, "ab"), encoder), DEFAULT_ENCODER
    scorer = scorer_for(messages, {"q": {"sounds_like": lines}})
    [found] = by_description.described_incidents(scorer, {"q": {}}, messages, Grid(120), 1)["q"]
    assert found.strong and "multilingual" in caplog.text
