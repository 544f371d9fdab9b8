import random
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.encoder import SpellingEncoder
from support.worlds import SECOND, random_world

import worldchat
from worldchat.config.settings import Settings, check
from worldchat.corpus.encoding import encode_chat, encode_events
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.detection.models import described
from worldchat.detection.models.base import Training, train_model
from worldchat.detection.models.described import mean_of_neighbours, window_scores
from worldchat.detection.models.specs import KINDS, specs_of
from worldchat.errors import WorldchatError
from worldchat.logs.schema import CHAT, EVENTS

TYPED = ["he shoots me", "help attacked"]


def messages_of(chat, encoder=None):
    return encode_chat(pa.Table.from_pylist(chat, CHAT), ["chat"], encoder or SpellingEncoder())


def learnt_from(messages):
    settings = {"models": ["described"], "activities": [{"name": "fight", "sounds_like": TYPED}]}
    [spec], no_events = specs_of(check(Settings, settings)), encode_events(EVENTS.empty_table(), messages)
    return train_model(spec, Training(messages, {"fight": no_events}, Grid(60)))


def server(seed, scenes=400):
    """Every fifth scene is a fight, with the slang `robust`. Only half of the fights have a plain line."""
    draw, chat, fights = random.Random(seed), [], []
    for scene in range(scenes):
        texts = [" ".join(f"word{draw.randrange(60)}" for _ in range(3)) for _ in range(8)]
        if scene % 5 == 0:
            fights.append({"time": (scene * 900 + 20) * SECOND, "type": "fight"})
            texts[2:5] = ["robust", "so robust", draw.choice(TYPED) if scene % 10 else "hm"]
        chat += [
            {"time": (scene * 900 + 5 * i) * SECOND, "speaker": f"p{draw.randrange(9)}", "text": text}
            for i, text in enumerate(texts)
        ]
    return chat, fights


@pytest.mark.parametrize("grid", [Grid(30), Grid(120, 4), Grid(600, 3), Grid(45, by_speaker=True)], ids=str)
def test_window_scores_equal_a_naive_sum(grid):
    chat, _ = random_world(2, messages=150, seconds=6000)
    messages = messages_of(chat)
    groups, weights = Groups.of(messages, grid), np.random.default_rng(0).normal(size=(150, 2)).clip(0)
    time = messages.time / SECOND
    streams = [
        ((abs(time - time[i]) <= 30) & (messages.speaker == messages.speaker[i])).sum() for i in range(150)
    ]
    own, scores = weights / np.sqrt(streams)[:, None], window_scores(messages, groups, weights)
    for group in range(0, len(groups), 7):
        at = {axis: groups.position(group, axis) for axis in groups.lattice.axes}
        here = world = messages.world == at["world"]
        here = here & (messages.speaker == at["speaker"]) if grid.by_speaker else here
        for axis in "xy" if grid.square else "":
            low = at[axis] * grid.square / 2
            here = here & (low <= getattr(messages, axis)) & (getattr(messages, axis) < low + grid.square)
        start = at["time"] * grid.span / 2

        def total(chosen, margin, start=start):
            start = np.floor(start) if margin else start
            return own[chosen & (start - margin <= time) & (time < start + grid.span + margin)].sum(axis=0)

        factors = {0: 1, 100: 1, 180: 0.5} | ({20: 1.5, 50: 1.5} if grid.span < 200 else {})
        around = sum(factor * total(here, margin) for margin, factor in factors.items())
        assert scores[:, group] == pytest.approx(around / (total(world, 1800) + 3) ** 0.25, abs=0.01)


def test_neighbours_are_of_the_same_minute_and_world():
    rows = [(0, "a"), (10, "b"), (20, "a"), (70, "a"), (500, "a")]
    messages = messages_of([{"time": t * SECOND, "world": w, "speaker": "p", "text": "x"} for t, w in rows])
    means = mean_of_neighbours(messages, np.array([[5.0], [0], [2], [3], [0]]))
    # Each has two imagined neighbours of the mean, 2.
    assert means.ravel() == pytest.approx([(4 + 2) / 3, 2, (4 + 5 + 3) / 4, (4 + 2) / 3, 2])


@pytest.mark.parametrize("sampled", [False, True])
def test_slang_is_learnt_from_the_lines_around_it(sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(described, "MOST_ENCODED", 1000)
        monkeypatch.setattr(described, "SAMPLE_ENCODED", 500)
    encoder = SpellingEncoder()
    learnt = learnt_from(messages_of(server(0)[0], encoder))
    new = [{"time": 0, "speaker": "p", "text": text} for text in ("word7 word9", "robust", "he shoots me")]
    ordinary, slang, plain = learnt.weights(messages_of(new, encoder)).ravel()
    assert min(slang, plain) > ordinary + 1
    assert (sum(text.startswith("word") for text in encoder.seen) <= 2200) == sampled


def test_slang_that_does_not_hold_on_other_messages_is_not_used():
    chat = server(0)[0]
    texts = random.Random(0).sample([row["text"] for row in chat], len(chat))
    shuffled = [row | {"text": text} for row, text in zip(chat, texts, strict=True)]
    learnt = learnt_from(messages_of(shuffled))
    assert not learnt.arrays["word_weights"][:, 1].any()


def test_more_messages_change_little_of_the_sample():
    before, after = (
        Counter(described.rows_to_learn_from(count).tolist()) for count in (5_000_000, 5_015_000)
    )
    assert after.total() == 200_000 and max(after.values()) == 1
    assert (after - before).total() <= 1500


def test_it_never_sees_an_event_and_reads_no_further_than_its_reach(tmp_path, monkeypatch):
    monkeypatch.setattr("worldchat.api.modelling.open_encoder", lambda name: SpellingEncoder())
    (chat, fights), (later, truth) = (
        [
            pd.DataFrame(rows).assign(time=lambda t: pd.to_datetime(t.time + 10**15, unit="us"))
            for rows in server(*own)
        ]
        for own in [(0, 400), (1, 50)]
    )
    activity = {"name": "fight", "type": "fight", "sounds_like": TYPED}
    model = worldchat.train(chat, fights, activity, "1min", model="described")
    without = {"name": "fight", "sounds_like": TYPED}
    worldchat.save_model(worldchat.train(chat, None, without, "1min", model="described"), tmp_path / "model")
    scored = worldchat.score(model, later, truth)
    assert scored.score.equals(worldchat.score(worldchat.load_model(tmp_path / "model"), later).score)
    assert worldchat.evaluate(scored).auc[0] > 0.85
    assert "robust" in dict(model.telling_words("fight", 3))

    start, reach = scored.start[60], pd.Timedelta(seconds=KINDS["described"].reach(60, model.spec))
    times = later.time.dt.tz_localize("UTC")
    near = worldchat.score(model, later[times.between(start - reach, scored.end[60] + reach)])
    assert near.score[near.start == start].item() == scored.score[60]
    with pytest.raises(WorldchatError, match="paper needs `type` of fight"):
        worldchat.train(chat, fights, without, "1min", model="paper")


@pytest.mark.parametrize(
    ("activity", "cure"),
    [
        ({"name": "a"}, "`type` of event, example lines"),
        ({"name": "a", "sounds_like": "quarrels"}, "one of abuse, threats"),
        ({"name": "a", "words": ["x"], "unlike": ["y"]}, "should have `sounds_like`"),
        ({"name": "a", "words": ["*"]}, "more than `\\*`"),
        ({"name": "a", "sounds_like": ["x", " "]}, "no empty line"),
        ({"name": "a", "sounds_like": "x y", "min_party": 2}, "should have a `type`"),
        ({"name": "unusual", "sounds_like": ["x"]}, "another name"),
    ],
)
def test_a_wrong_description_names_its_cure(activity, cure):
    with pytest.raises(WorldchatError, match=rf"activities\[0\].*{cure}"):
        check(Settings, {"activities": [activity]})
