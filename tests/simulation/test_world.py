import math
from random import Random

import pandas as pd
import pytest

from worldchat.simulation.setting import LANDS, SCRIPTS, draw_island, expand
from worldchat.simulation.world import simulate


@pytest.fixture(scope="module")
def world():
    return simulate()


@pytest.fixture(scope="module")
def chat(world):
    return world.chat.to_pandas().merge(world.truth["messages"].to_pandas(), on="id", validate="1:1")


@pytest.fixture(scope="module")
def events(world):
    frame = world.events.to_pandas().set_index("id")
    return frame.assign(party=frame.participants.str.split("|"))


def test_the_seed_alone_decides_the_world():
    assert simulate(5, days=6) == simulate(5, days=6)
    assert simulate(5, days=6).chat != simulate(6, days=6).chat


def test_a_year_of_finished_lines_in_time_order(chat):
    assert 50_000 < len(chat) < 70_000
    assert chat.time.is_monotonic_increasing
    assert (str(chat.time.min().date()), str(chat.time.max().date())) == ("2002-09-01", "2003-08-31")
    assert not chat.text.str.contains(r"[][{}|]|^\s*$|^[=+@-]").any()
    assert set(chat.channel) == {"say", "everyone", "guild", "friends", "tell"}
    assert (chat.recipient.notna() == (chat.channel == "tell")).all()
    assert (chat.recipient != chat.speaker).all()


def test_water_is_silent(world, chat):
    terrain = world.truth["terrain"].to_pandas()
    assert set(terrain.terrain) == {*LANDS, "water"}
    assert set(chat.merge(terrain, on=["x", "y"], how="left").terrain) == set(LANDS)


@pytest.mark.parametrize(
    ("word", "land"), [("dunes", "desert"), ("reeds", "swamp"), ("glacier", "mountains")]
)
def test_each_terrain_has_its_own_talk(world, chat, word, land):
    said = chat[chat.text.str.contains(word)].merge(world.truth["terrain"].to_pandas(), on=["x", "y"])
    assert (said.terrain == land).mean() > 0.7


def test_kills_of_every_size_on_both_sides_stamped_to_the_minute(events):
    assert (events.time.dt.second == 0).all()
    for _, side in events.groupby(events.time >= "2003-06-01"):
        assert set(side.party.str.len()) >= set(range(1, 11))
        assert (side.party.str.len() >= 7).sum() >= 30


def test_some_callers_are_far_off_and_never_come(chat, events):
    far = 0
    for event, story in chat.dropna(subset="event").groupby("event"):
        call, last = story.iloc[0], story.iloc[-1]
        if call.speaker not in events.party[event]:
            assert "say" not in set(story.channel[story.speaker == call.speaker])
            far += math.dist((call.x, call.y), (last.x, last.y)) > 15
    assert far > 30


def test_hunts_are_not_given_away(chat, events):
    hunts = chat[chat.activity == "adventuring"].groupby("conversation").event.first()
    assert 0.2 < hunts.isna().mean() < 0.5
    assert 0.05 < 1 - events.index.isin(chat.event).mean() < 0.3
    said = chat.assign(minute=chat.time.dt.floor("min")).merge(
        events.explode("party"), left_on=["speaker", "minute"], right_on=["party", "time"]
    )
    assert 0.1 < said.event.isna().mean() < 0.6


def test_labels_are_the_truth_of_whole_days_before_the_split(world, chat):
    labels = {name: table.to_pandas() for name, table in world.labels.items()}
    labelled = chat.merge(labels["conversations"], on=["id", "conversation"])
    assert len(labelled) == len(labels["conversations"])
    assert 900 <= labelled.conversation.nunique() < 950
    assert labelled.time.max() < pd.Timestamp("2003-05-31")
    assert set(labelled.split) == {"train", "dev", "test"}
    for _, day in labelled.groupby("group"):
        assert day.split.nunique() == 1
        assert chat.time.between(day.time.min(), day.time.max()).sum() == len(day)
    assert (labelled.conversation != labelled.conversation.shift()).mean() > 0.3
    for name, columns in (("activities", ["activity"]), ("roles", ["speaker", "role"])):
        truth = labelled[["conversation", *columns]].drop_duplicates()
        assert sorted(labels[name].to_numpy().tolist()) == sorted(truth.to_numpy().tolist())
    assert not labels["roles"].duplicated(["conversation", "speaker"]).any()
    assert (labelled.activity.nunique(), labelled.role.nunique()) == (7, 13)


def test_replies_point_back_within_their_conversation(world, chat):
    replies = world.labels["replies"].to_pandas()
    known = chat.set_index("id")
    reply, target = known.loc[replies.id], known.loc[replies.reply_to]
    assert list(reply.conversation) == list(target.conversation)
    assert (reply.time.to_numpy() >= target.time.to_numpy()).all()
    assert (replies.id == replies.reply_to).sum() == reply.conversation.nunique()


def test_planted_players_stand_out(world, chat):
    planted = world.truth["players"].to_pandas().set_index("player").planted
    parts = chat.drop_duplicates(["conversation", "speaker"])
    parts = parts[parts.speaker.map(planted) != "bot"]
    for role in ("teacher", "seller", "leader"):
        assert set(parts.speaker[parts.role == role].value_counts().index[:4]) == set(
            planted.index[planted == role]
        )
    variety = chat.groupby("speaker").text.agg(lambda texts: texts.nunique() / len(texts))
    assert set(variety.nsmallest(3).index) == set(planted.index[planted == "bot"])


@pytest.mark.parametrize("seed", range(4))
def test_a_tiny_world_with_nobody_planted(seed):
    small = simulate(seed, days=12, players=4, size=12, specialists=0, bots=0)
    assert small.truth["players"]["planted"].null_count == 4
    assert small.chat.to_pandas().time.max() > pd.Timestamp("2003-07-01")


def test_an_impossible_world_is_refused():
    with pytest.raises(ValueError, match="players"):
        simulate(players=5, specialists=4)


@pytest.mark.parametrize("size", [12, 16, 32])
def test_every_terrain_has_room(size):
    assert all(set(draw_island(size, Random(seed)).squares) == set(LANDS) for seed in range(8))


def test_patterns_expand():
    lines = {expand("[wts|selling] [old|] {item}", str.upper, Random(seed)) for seed in range(40)}
    assert lines == {"wts old ITEM", "wts ITEM", "selling old ITEM", "selling ITEM"}


def test_every_turn_is_well_formed():
    exchanges = [e for script in SCRIPTS.values() for beat in script["beats"].values() for e in beat["lines"]]
    exchanges += [exchange for land in LANDS.values() for exchange in land["talk"]]
    for part, pattern in (turn for exchange in exchanges for turn in exchange):
        assert part in "ABC" and pattern == pattern.strip() and pattern.count("[") == pattern.count("]")
