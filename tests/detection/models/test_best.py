"""`best` as a whole: what it learns, how it is stored, and that no input is too small for it."""

import itertools
import random
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score
from support.encoder import SpellingEncoder
from support.survival import survival_server
from support.worlds import SECOND, encoded, random_world

from worldchat.config.settings import Settings, check
from worldchat.corpus.encoding import encode_chat, encode_events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Texts
from worldchat.detection.models.base import Training, load_model, train_model
from worldchat.detection.models.best import features, model, sampling
from worldchat.detection.models.specs import needs_encoder, reach_of, specs_of
from worldchat.errors import WorldchatError
from worldchat.logs.schema import CHAT, EVENTS

PAPER, VOLUME, BEST = specs_of(check(Settings, {"text": {"tokeniser": "chat"}}))
GRIDS = [Grid(120), Grid(120, 16), Grid(300, by_speaker=True)]
DAY = 86400 * SECOND


def trained(spec, chat, events, grid):
    messages, happened = encoded(chat, events, "chat")
    return train_model(spec, Training(messages, {"death": happened}, grid))


def judged_scores(scorer, chat, events):
    messages, happened = encoded(chat, events, "chat")
    groups = Groups.of(messages, scorer.grid)
    judged = groups.judged(happened)
    return groups.labels(happened)[judged], scorer.score(messages, groups).of(0, groups)[judged]


def sides(world, day):
    return [
        [[row for row in rows if (row["time"] >= day * DAY) == late] for rows in world] for late in (0, 1)
    ]


@pytest.fixture(scope="module")
def server():
    """Each side is encoded by itself, so words and speakers have other numbers, as in new logs."""
    return sides(survival_server(0, days=240), 150)


@pytest.fixture(scope="module", params=GRIDS, ids=lambda grid: grid.name)
def best(request, server):
    return trained(BEST, *server[0], request.param)


def test_beats_paper_and_message_count_on_new_logs(best, server):
    paper, volume = (
        roc_auc_score(*judged_scores(trained(spec, *server[0], best.grid), *server[1]))
        for spec in (PAPER, VOLUME)
    )
    auc = roc_auc_score(*judged_scores(best, *server[1]))
    assert auc > max(paper, volume, 1 - volume) + 0.02
    assert best.validation["death"] == pytest.approx(auc, abs=0.08)


@pytest.mark.parametrize(
    "most", [{}, {"_MOST_POSITIVES": 200, "_NEGATIVES": (1000, 1000), "_MESSAGES": 3000}]
)
def test_probabilities_are_calibrated_however_the_examples_were_thinned(server, monkeypatch, most):
    for name, value in most.items():
        monkeypatch.setattr(sampling, name, value)
    labels, scores = judged_scores(trained(BEST, *server[0], GRIDS[0]), *server[1])
    probability = 1 / (1 + np.exp(-scores))
    assert probability.sum() == pytest.approx(labels.sum(), rel=0.25)
    assert probability[probability > 0.3].mean() == pytest.approx(labels[probability > 0.3].mean(), abs=0.15)


def test_large_logs_get_few_features_and_lose_little(server, monkeypatch):
    full = roc_auc_score(*judged_scores(trained(BEST, *server[0], GRIDS[1]), *server[1]))
    monkeypatch.setattr(model, "_MANY_GROUPS", 1000)
    monkeypatch.setattr(sampling, "_MESSAGES", 4000)
    thrifty = trained(BEST, *server[0], GRIDS[1])
    assert len(thrifty.learnt["stacks"]["death"]["weights"]) <= 32
    assert roc_auc_score(*judged_scores(thrifty, *server[1])) > full - 0.02


def test_tells_the_words_behind_a_score(best):
    assert {"lava", "noo"} <= {word for word, _ in best.telling_words("death", 8)}
    said, _ = encoded(
        [{"time": 0, "speaker": "new", "text": t} for t in ("word1 unseen", "word1 LAVA")], (), "chat"
    )
    plain, telling = best.message_scores("death", said)
    assert telling > plain + 0.5
    assert best.explain("death", said, 3)[0][0] == "lava"


def test_a_stored_model_gives_the_same_scores(best, server, tmp_path):
    best.save(tmp_path)
    stored = load_model(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".npy", ".json"}
    assert np.array_equal(judged_scores(stored, *server[1])[1], judged_scores(best, *server[1])[1])
    assert stored.telling_words("death", 5) == best.telling_words("death", 5)


def test_scores_do_not_depend_on_the_parts(best, server, monkeypatch):
    whole = judged_scores(best, *server[1])[1]
    monkeypatch.setattr(model, "_SCORING_RUN", 400)
    monkeypatch.setattr(model, "_WINDOWS", 700)
    assert np.array_equal(judged_scores(best, *server[1])[1], whole)


def test_messages_that_another_grid_has_prepared_score_the_same(server):
    first, second = (trained(BEST, *sides(server[0], 20)[0], grid) for grid in GRIDS[:2])
    messages, _ = encoded(server[1][0][:2000], (), "chat")
    prepared, groups = first.prepared(messages), Groups.of(messages, second.grid)
    assert second.prepared(prepared) is prepared
    assert np.array_equal(second.score(prepared, groups).values, second.score(messages, groups).values)


def test_a_score_needs_no_message_beyond_the_reach(best, server):
    chat = [row for row in server[1][0] if row["time"] < 151 * DAY]
    messages, _ = encoded(chat, (), "chat")
    groups, reach = Groups.of(messages, best.grid), reach_of([BEST], best.grid.span)
    whole = best.score(messages, groups).of(0, groups)
    for group in range(0, len(groups), len(groups) // 5):
        start = int(groups.starts(np.array(group)))
        read = messages[messages.between(start - reach, start + best.grid.span_us + reach)]
        own = Groups.of(read, best.grid)
        key = own.lattice.keys({axis: groups.position(np.array([group]), axis) for axis in own.lattice.axes})
        assert best.score(read, own).of(0, own)[own.keys == key].tolist() == [whole[group]]


def test_no_text_reads_channels_but_no_word(server):
    [spec] = specs_of(check(Settings, {"models": ["no_text"]}))
    chat, events = sides(server[0], 40)[0]
    chat = [row | {"channel": "dead" if "nooo" in row["text"] else "say"} for row in chat]
    wordless = [row | {"text": "X"} for row in chat]
    models = [trained(spec, rows, events, GRIDS[2]) for rows in (chat, wordless)]
    scores = [judged_scores(own, rows, events)[1] for own, rows in zip(models, (wordless, chat), strict=True)]
    assert np.array_equal(*scores)
    assert models[0].learnt["stacks"]["death"]["weights"]["own.wide.channel_2"] > 0
    assert models[0].telling_words("death", 3) == []


def test_capitals_count_and_channels_are_known_by_name():
    chat = [
        {"time": 600 * SECOND * row, "speaker": "ann", "text": "go", "channel": "say"} for row in range(400)
    ]
    chat[1::4] = [row | {"text": "GO"} for row in chat[1::4]]
    chat[3::4] = [row | {"channel": "radio"} for row in chat[3::4]]
    events = [{"time": row["time"], "type": "death", "participants": ["ann"]} for row in chat[1::2]]
    new = chat[3:8]
    scorer = trained(BEST, chat, events, Grid(20))
    assert (judged_scores(scorer, new, ())[1][::2] > 0).tolist() == [True, False, True, False, True]


def test_an_encoder_lends_evidence_to_a_word_of_like_meaning_and_is_not_needed_to_score(server):
    class Synonyms(SpellingEncoder):
        def encode(self, texts):
            return super().encode(["lava" if text.startswith("magma") else text for text in texts])

    chat, events = sides(server[0], 60)[0]
    spelt = (f"magma{number // 2}" for number in itertools.count())
    chat = [row | {"text": re.sub("lava|nooo", lambda _: next(spelt), row["text"])} for row in chat]
    messages, happened = encoded([*chat, chat[-1] | {"text": "lava lava"}], events, "chat")
    messages = replace(messages, text=Texts(None, range(len(messages)), Synonyms()))
    training = Training(messages, {"death": happened}, GRIDS[0])
    plain, informed = (train_model(BEST | {"encoder": name}, training) for name in (None, "synonyms"))
    lava = messages[-1:]
    assert informed.message_scores("death", lava) > plain.message_scores("death", lava) + 1
    assert not needs_encoder(informed.spec)


def test_a_handful_of_events_grows_no_trees_and_still_helps(server):
    chat, events = sides(server[0], 6)[0]
    assert len(events) < 20
    small = trained(BEST, chat, events, GRIDS[0])
    assert not small.arrays["trees_0_leaves"].size
    assert roc_auc_score(*judged_scores(small, *server[1])) > 0.75


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grid", [Grid(20), Grid(20, 2), Grid(20, by_speaker=True)], ids=lambda g: g.name)
@pytest.mark.parametrize("lead_time", ["0s", "1h"])
@pytest.mark.parametrize(("count", "text"), [(0, "a"), (1, "a"), (2, "..."), (3, "a b"), (40, "...")])
def test_tiny_input(grid, lead_time, count, text):
    chat = [{"time": 50 * SECOND * i, "speaker": "ann", "text": text, "x": 1, "y": 1} for i in range(count)]
    event = {"time": 0, "type": "death", "participants": ["ann"], "x": 1, "y": 1}
    tiny = trained(BEST | {"lead_time": lead_time}, chat, [event], grid)
    unplaced = [row | {"x": None, "y": None} for row in chat]
    for other in (chat, unplaced, [], random_world(1, messages=30)[0]):
        messages, _ = encoded(other, (), "chat")
        groups = Groups.of(messages, grid)
        scores = tiny.score(tiny.prepared(messages), groups).of(0, groups)
        assert scores.shape == (len(groups),) and np.isfinite(scores).all()
        assert len(tiny.message_scores("death", messages)) == len(other)
        assert len(tiny.explain("death", messages, 2)) <= 2 and len(tiny.telling_words("death", 2)) <= 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grid", [Grid(20), Grid(60, 3), Grid(20, by_speaker=True)], ids=lambda g: g.name)
def test_an_activity_without_events_leaves_the_others_alone(grid):
    messages, events = encoded(*random_world(2), "chat")
    kills, groups = events.of({"type": "kill"}), Groups.of(messages, grid)
    both = train_model(BEST, Training(messages, {"none": events.of({"type": "none"}), "kill": kills}, grid))
    alone = train_model(BEST, Training(messages, {"kill": kills}, grid))
    assert np.array_equal(both.score(messages, groups).values[1], alone.score(messages, groups).values[0])
    assert both.telling_words("none", 5) == []


def test_variants_run_side_by_side():
    variants = [
        "best",
        {"name": "later", "kind": "best", "lead_time": "5min", "tokeniser": "words"},
        {"name": "whole", "kind": "best", "past_only": False},
    ]
    specs = specs_of(check(Settings, {"best": {"lead_time": "1min"}, "models": variants}))
    views = [features.View.of(spec, GRIDS[0]) for spec in specs]
    assert [(one.past_only, one.lead // SECOND) for one in views] == [(True, 60), (True, 300), (False, 0)]
    assert [spec["tokeniser"] for spec in specs] == ["chat", "words", "chat"]
    with pytest.raises(WorldchatError, match="past_only"):
        specs_of(check(Settings, {"models": [{"kind": "paper", "past_only": True}]}))


def test_floods_do_not_stop_it_from_learning_words(server):
    chat, events = server[0]
    floods = {100: "lava " * 3000, 5000: "word1 " * 3000, 9000: "help word7 " * 500}
    flooded = [row | {"text": floods.get(number, row["text"])} for number, row in enumerate(chat)]
    plain, noisy = (
        dict(trained(BEST, rows, events, GRIDS[0]).telling_words("death", 20)) for rows in (chat, flooded)
    )
    for word in ("lava", "noo"):
        assert noisy[word] == pytest.approx(plain[word], rel=0.25)


REACTIONS = ["i died again", "rip my stuff", "a creeper killed me", "fell in lava", "lost all my items"]


def small_server(seed, deaths, telling, words=300):
    """Bursts of small talk, ten minutes apart. At a death, a burst holds a `telling` line, or else is longer."""
    draw, chat, events = random.Random(seed), [], []
    for burst in range(200):
        died, start = burst % (200 // deaths) == 3, 600 * SECOND * burst
        texts = [
            f"word{draw.randrange(words)}" for _ in range(draw.randint(1, 5) + 3 * (died and not telling))
        ]
        texts[0] = draw.choice(telling) if died and telling else texts[0]
        chat += [{"time": start + n * SECOND, "speaker": "ann", "text": text} for n, text in enumerate(texts)]
        events += [{"time": start, "type": "death", "participants": ["ann"]}] * died
    return chat, events


@pytest.mark.parametrize("encoder", [None, SpellingEncoder()], ids=["by words", "by lines"])
def test_with_two_events_it_starts_from_the_description(encoder, tmp_path):
    def read(chat, events):
        messages = encode_chat(pa.Table.from_pylist(chat, CHAT), ["chat"], encoder)
        return messages, encode_events(pa.Table.from_pylist(events, EVENTS), messages)

    (said, happened), (later, truth) = (
        read(*small_server(0, 2, ["hm"], 10**6)),
        read(*small_server(1, 20, REACTIONS, 10**6)),
    )
    training, groups = Training(said, {"death": happened}, GRIDS[0]), Groups.of(later, GRIDS[0])
    plain = train_model(BEST, training)
    train_model(BEST | {"sounds_like": {"death": {"sounds_like": ["deaths"]}}}, training).save(tmp_path)
    described = load_model(tmp_path)
    before, after = (
        roc_auc_score(groups.labels(truth), one.score(later, groups).of(0, groups))
        for one in (plain, described)
    )
    assert before < 0.65 and after > 0.9
    assert needs_encoder(described.spec) == bool(encoder)


def test_with_two_events_it_is_not_clearly_behind_the_message_count():
    early, late = small_server(0, 2, None), small_server(1, 20, None)
    best, count = (
        roc_auc_score(*judged_scores(trained(spec, *early, GRIDS[0]), *late)) for spec in (BEST, VOLUME)
    )
    assert count > 0.8 and best > count - 0.05
