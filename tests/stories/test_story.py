from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from support.pages import book_of
from support.raid import KILL, LINES, STORY, make_results, write_chat, write_raid

from worldchat.cli.options import load_settings
from worldchat.config.tasks import Conversations
from worldchat.corpus.encoding import encode_events, encode_messages, tokenise
from worldchat.corpus.grids import Grid
from worldchat.detection.models.base import Training, train_model
from worldchat.logs.normalising import read_logs
from worldchat.simulation.world import simulate
from worldchat.stories.excerpt import Languages, excerpts
from worldchat.stories.largest import SIMPLE_RULE, judge, largest_stories, true_stories
from worldchat.stories.query import Query, find_event, queries_of
from worldchat.stories.story import tell
from worldchat.stories.storyteller import Storyteller

PAPER = {"name": "paper", "kind": "paper", "tokeniser": "words", "smoothing": 0.9}


def activity(name, kind="kill", min_party=0, names=()):
    return {"name": name, "type": kind, "min_party": min_party, "names": names}


def around(chat, query):
    return next(excerpts([query], encode_messages(chat), chat.take, Conversations()))


def texts(chat, query):
    return tell(around(chat, query))["text"].to_pylist()


def changed(chat, **columns):
    for name, values in columns.items():
        chat = chat.set_column(chat.column_names.index(name), name, pa.array(values, chat[name].type))
    return chat


@pytest.fixture
def raid(tmp_path):
    chat, events = read_logs(*write_raid(tmp_path))
    return chat, queries_of(events)[0]


def test_it_finds_the_absent_caller_and_leaves_out_unrelated_talk(raid):
    story = tell(around(*raid))
    assert story["text"].to_pylist() == STORY
    reasons = story["reason"].to_pylist()
    assert reasons[0].startswith("said by a bystander 7 min before; names the event")
    assert reasons[0].endswith("a participant replies to it")
    assert reasons[4].startswith(
        "said nearby by a participant 90 s before; names the event; names a participant"
    )


def test_an_event_of_several_players_is_told_before_an_activity_s_lone_ones(tmp_path):
    chat, events = write_raid(tmp_path)
    events.write_text(events.read_text() + f"d1,{KILL.replace(second=40)},death,basilisk,Bo\n")
    teller = Storyteller.of(book_of(load_settings(Path(make_results(tmp_path, chat, events)))))
    happened = encode_events(read_logs(chat, events)[1], teller.messages)
    stories, _ = largest_stories(teller, happened, [activity("deaths", "death")])
    assert stories[0]["event"][0].as_py() == "k1"


def test_without_coordinates_or_at_another_scale(raid):
    chat, query = raid
    nowhere = [None] * len(chat)
    found = texts(changed(chat, x=nowhere, y=nowhere), replace(query, place=None))
    assert found[0] == STORY[0] and set(found) <= set(STORY) and len(found) >= len(STORY) - 1
    wide = changed(chat, x=chat["x"].to_numpy() * -40, y=chat["y"].to_numpy() * 40)
    assert texts(wide, replace(query, place=(query.place[0] * -40, query.place[1] * 40))) == STORY


def test_a_place_stands_for_the_players_and_the_players_for_a_place(raid):
    chat, query = raid
    assert texts(chat, replace(query, players=())) == STORY
    assert texts(chat, replace(query, place=None)) == STORY


def test_a_call_may_be_whispered(tmp_path):
    call = [(-300, "Cyd", 90, 5, "tell", "Ana", "can you kill the basilisk for me")]
    call += [(-290, "Ana", 60, 20, "tell", "Cyd", "sure")]
    chat, events = read_logs(*write_raid(tmp_path, call + LINES[5:]))
    assert texts(chat, queries_of(events)[0]) == [call[0][6], "sure", *STORY[4:]]


def test_a_lone_victims_last_words(tmp_path):
    lines = [(-1000, "Ana", 1, 1, "", "", "morning"), (-15, "Ana", 1, 1, "", "", "what is that hissing")]
    chat, events = read_logs(*write_raid(tmp_path, lines))
    assert texts(chat, replace(queries_of(events)[0], players=("Ana",))) == ["what is that hissing"]


def teller_of(folder, lines, events):
    """Lines of seconds, speaker and text, and events of id, seconds, type and participants."""
    rows = [f"{id_},{KILL + timedelta(seconds=time)},{kind},{party}" for id_, time, kind, party in events]
    (folder / "events.csv").write_text("\n".join(["id,time,type,participants", *rows]))
    chat = write_chat(folder / "chat.csv", [(time, who, "", "", "", "", text) for time, who, text in lines])
    return Storyteller.of(book_of(load_settings(Path(make_results(folder, chat, folder / "events.csv")))))


def story_of(teller, event):
    [excerpt] = teller.around(queries_of(find_event(teller.events, event)))
    return teller.tell(excerpt)["text"].to_pylist()


def killing(folder, lines, event):
    """The story of Bo's death at the hands of Ana, asked for by one of the two events that tell of it."""
    return story_of(teller_of(folder, lines, [("d", 0, "death", "Bo"), ("k", 0, "kill", "Ana|Bo")]), event)


def chatter(seed, hours=6):
    """Model-written small talk of three players, with now and then an outburst about nothing."""
    random = np.random.default_rng(seed)
    texts = [
        "these trees grow slowly",
        "i need more sand",
        "nice roof",
        "back in a bit",
        "look at that!",
        "oops",
    ]
    times = np.cumsum(random.integers(5, 60, 110 * hours)) + 2000
    return [(int(time), random.choice(["Ana", "Bo", "Cyd"]), random.choice(texts)) for time in times]


@pytest.mark.parametrize("event", ["d", "k"])
def test_a_killing_keeps_both_sides_and_what_they_said_afterwards(tmp_path, event):
    before = [(-500, "Ana", "anyone seen my sheep"), (-495, "Bo", "by the barn"), (-80, "Cyd", "nice roof")]
    story = [
        (-70, "Ana", "hand them over"),
        (4, "Bo", "what was that for"),
        (100, "Ana", "you had it coming"),
    ]
    assert killing(tmp_path, before + story, event) == [text for *_, text in story]


def test_small_talk_is_no_story(tmp_path, raid):
    assert (
        killing(tmp_path, [(-400, "Ana", "nice day"), (-395, "Bo", "it is"), (9, "Cyd", "tea time")], "k")
        == []
    )
    lines = [(time, "Ana", 1, 1, "", "", "these trees grow slowly") for time in range(-200, 60, 25)]
    chat, _ = read_logs(*write_raid(tmp_path, lines))
    assert texts(chat, replace(raid[1], players=("Ana",), type="death")) == []


def test_at_most_a_fifth_of_events_at_random_moments_get_a_story(tmp_path):
    lines, times = chatter(0), np.random.default_rng(1).integers(2200, 22000, 150).tolist()
    lines += [(-12, "Bo", "he is hitting me, help!"), (5, "Bo", "stop it!"), (9, "Ana", "die!")]
    teller = teller_of(tmp_path, lines, [("real", 0, "fight", "Ana|Bo")])
    [fight] = queries_of(find_event(teller.events, "real"))
    moved = [*teller.around([replace(fight, time=fight.time + time * 10**6) for time in times])]
    assert np.mean([len(tell(one)) > 0 for one in moved]) > 0.5
    assert np.mean([len(teller.tell(one)) > 0 for one in moved]) <= 0.2
    assert story_of(teller, "real") == [text for *_, text in lines[-3:]]


@pytest.mark.parametrize(
    ("kind", "story"),
    [
        ("death", [(3, "Bo", "my whole inventory")]),
        ("ban", [(25, "Cyd", "why was he banned?"), (40, "Ana", "xray, twice")]),
        # The challenge is too early to belong by itself.
        ("fight", [(-50, "Cyd", "did you take my gun?"), (-15, "Bo", "no, stop!"), (6, "Bo", "ow, help!")]),
    ],
)
def test_a_reaction_is_told_with_the_line_that_it_answers_or_draws(tmp_path, kind, story):
    teller = teller_of(tmp_path, [(-300, "Ana", "morning"), *story, *chatter(2, 2)], [("e", 0, kind, "Bo")])
    assert story_of(teller, "e") == [text for *_, text in story]


def test_other_worlds_and_silence_give_nothing(raid):
    chat, query = raid
    worlds = ["b" if speaker == "Cyd" else "a" for speaker in chat["speaker"].to_pylist()]
    story = tell(around(changed(chat, world=worlds), replace(query, world="a")), min_score=0)
    assert set(story["world"].to_pylist()) == {"a"}
    assert texts(chat, replace(query, world="elsewhere")) == texts(chat, replace(query, time=0)) == []


def test_a_crowded_log_is_thinned_without_losing_the_story(tmp_path):
    times = np.linspace(-1100, 100, 4000).round()
    crowd = [
        (time, f"P{i % 300}", 200 + i % 50, 200, "say", "", f"chatter {i}") for i, time in enumerate(times)
    ]
    chat, events = read_logs(*write_raid(tmp_path, LINES + crowd))
    excerpt = around(chat, queries_of(events)[0])
    assert len(excerpt.rows) < 2000
    assert tell(excerpt)["text"].to_pylist() == STORY


def test_looking_far_back_does_not_lose_the_call(tmp_path):
    past = [(-3600 - 600 * i, "Ana", 50, 50, "say", "", f"chatter {i}") for i in range(2000)]
    chat, events = read_logs(*write_raid(tmp_path, LINES + past))
    assert texts(chat, replace(queries_of(events)[0], before=10**14)) == STORY


def test_quality_by_hand(raid):
    chat, query = raid
    truth = true_stories(
        chat, pa.table({"id": chat["id"], "event": ["k1" if line[7] else "" for line in LINES]})
    )
    rows = {row["method"]: row for row in judge([(around(chat, query), None, truth["k1"])], 0.2).to_pylist()}
    # The rule takes the party's eight lines before the kill, of which six are among the story's nine.
    assert [rows[SIMPLE_RULE][name] for name in ("precision", "recall", "f")] == [6 / 8, 6 / 9, 12 / 17]
    assert [rows[SIMPLE_RULE][name] for name in ("callers_found", "unrelated", "unrelated_left_out")] == [
        0,
        2,
        0,
    ]
    assert [rows["search"][name] for name in ("f", "callers_found", "unrelated_left_out")] == [1, 1, 1]


@pytest.fixture(scope="module")
def trained():
    world = simulate(7, days=120)
    chat, events = read_logs(world.chat, world.events)
    messages = replace(encode_messages(chat), words={"words": tokenise(chat["text"], "words")})
    activities = [
        activity("big", min_party=5),
        activity("all"),
        activity("ogres", names=["ogre", "bandit", "yeti", "cobra"]),
    ]
    activities.append(activity("deaths", "death"))
    half = int(messages.time[len(messages) // 2])
    early = encode_events(events, messages).between(None, half)
    training = Training(
        messages[: len(messages) // 2], {a["name"]: early.of(a) for a in activities}, Grid(180, None, True)
    )
    languages = Languages([train_model(PAPER, training)], activities, messages)
    return world, chat, events[len(early) :], messages, languages


def test_the_activity_that_speaks_for_an_event(trained):
    languages = trained[-1]
    assert languages.of(Query(0, type="kill", name="harpy")).activity == "all"
    assert languages.of(Query(0, type="kill", name="ogre")).activity == "ogres"
    assert languages.of(Query(0, type="Kill", name="Ogre")).activity == "ogres"
    assert languages.of(Query(0)).activity == "all"
    assert languages.of(Query(0, type="death")) is None


def test_it_beats_the_simple_rule_on_another_simulated_world(trained):
    world, chat, events, messages, languages = trained
    truth = true_stories(chat, world.truth["messages"])
    found = excerpts(queries_of(events), messages, chat.take, Conversations())
    cases = zip(found, events["id"].to_pylist(), strict=True)
    search, plain, rule = judge(
        ((one, languages.of(one.query), truth.get(e, {})) for one, e in cases), 0.2
    ).to_pylist()
    assert min(search["f"], plain["f"]) > rule["f"] + 0.08
    assert search["callers_found"] > 0.8
    assert search["unrelated_left_out"] > plain["unrelated_left_out"] > 0.8
