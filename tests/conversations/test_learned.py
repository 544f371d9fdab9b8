from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from support.talk import arrays_of, chat_of, messages_of, numbered, say, simulated

from worldchat import group_conversations
from worldchat.config.tasks import Conversations
from worldchat.conversations.best import choose
from worldchat.conversations.labels import match_labels
from worldchat.conversations.learned import model, network
from worldchat.conversations.learned.context import Links
from worldchat.conversations.learned.model import LinkModel
from worldchat.conversations.paper import judge
from worldchat.conversations.rules import group_by_rules


@pytest.fixture(scope="module")
def labelled():
    world, chat = simulated(days=40, labelled=300)
    messages = messages_of(chat, Conversations())
    return messages, match_labels(
        world.labels["conversations"], world.labels["replies"], [chat["id"]], messages, 0
    )


@pytest.fixture(scope="module")
def learned(labelled):
    return choose(*labelled, radius=3, seed=0)[0]


def gain_over_rules(messages, reference, learned):
    both = learned.group(messages, 3), group_by_rules(messages, 3)
    ours, theirs = (judge(messages, reference, found, reference.on("test"))["exact_f"] for found in both)
    return ours - theirs


def test_it_beats_the_rules_on_unseen_days(labelled, learned):
    assert gain_over_rules(*labelled, learned) > 0.05


def test_it_learns_without_reply_links_and_without_a_dev_side(labelled):
    messages, reference = labelled
    plain = replace(
        reference, replies=reference.replies[:0], side=np.char.replace(reference.side, "dev", "train")
    )
    assert gain_over_rules(messages, plain, choose(messages, plain, 3, 0)[0]) > 0.05


def test_neither_the_test_labels_nor_the_threads_change_the_model(labelled, learned):
    messages, reference = labelled
    test = reference.on("test")
    conversation = reference.conversation.copy()
    conversation[test] = np.random.default_rng(0).permutation(conversation[test])
    replies = reference.replies[~np.isin(reference.replies[:, 0], reference.row[test])]
    other = choose(messages, replace(reference, conversation=conversation, replies=replies), 3, 0, threads=2)[
        0
    ]
    assert np.array_equal(other.second[0].layers[0], learned.second[0].layers[0])
    assert np.array_equal(other.lexicon.cues, learned.lexicon.cues)


def test_a_stored_model_groups_alike_and_blocks_barely_matter(labelled, learned, tmp_path, monkeypatch):
    messages = labelled[0][:3000]
    found = learned.group(messages, 3)
    learned.save(tmp_path, "")
    assert np.array_equal(LinkModel.load(tmp_path).group(messages, 3, threads=2), found)
    monkeypatch.setattr(model, "BLOCK", 500)
    pieced = learned.group(messages, 3, threads=2)
    assert (pieced == found).mean() > 0.95
    assert (pieced[pieced] == pieced).all()
    assert all(pieced[row] < row for row in range(500, 3000, 500) if found[row] < row)


def test_it_groups_chat_unlike_any_that_it_has_seen(learned):
    lines = [
        say(0, "a", "новое"),
        say(1, "b", "x", channel="system"),
        say(2, "b", "...", world="w"),
        say(3, "b", "a: да"),
    ]
    assert learned.group(arrays_of(lines), 3).tolist() == [0, 1, 2, 0]
    assert learned.group(arrays_of(lines[1:2]), 3).tolist() == [0]
    assert learned.group(arrays_of(lines[2:3]), 0).tolist() == [0]


def test_few_labels_leave_the_rules_in_charge():
    world, chat = simulated(days=40, labelled=300)
    few = world.labels["conversations"].slice(0, 150)
    assert group_conversations(chat, labels=few).equals(group_conversations(chat))


def test_a_model_that_is_no_better_is_not_used(labelled):
    messages, reference = labelled
    agreeing = numbered(group_by_rules(messages, 3)[reference.row])
    count = agreeing.max() + 1
    sides = np.where(np.arange(count) < count / 2, "train", "dev")
    same = replace(
        reference, conversation=agreeing, names=[""] * count, side=sides, replies=reference.replies[:0]
    )
    chosen, method = choose(messages, same, 3, 0)
    assert chosen is None
    assert "no better" in method


def test_labels_of_chat_with_hardly_any_words_can_be_learned():
    # Every third message opens a conversation, and the rules see no reason why.
    lines = [say(10 * row, "ab"[row % 2], "." if row % 3 else "hi") for row in range(600)]
    labels = pa.table({"id": [f"m{row}" for row in range(450)], "conversation": np.arange(450) // 3})
    found = group_conversations(chat_of(lines), labels=labels)["conversation"].tolist()
    assert found[450:] == [f"m{row - row % 3}" for row in range(450, 600)]


def test_a_message_joins_the_conversation_with_the_most_probability_in_all():
    links = Links(np.array([0, 1, 1, 2, 3, 3, 3, 3]), np.array([0, 1, 0, 2, 3, 2, 1, 0]))
    conversation = [0, 1, 2, 3]
    links.decode(np.array([1, 0.2, 0.8, 1, 0.05, 0.4, 0.3, 0.25]), conversation, range(4))
    assert conversation == [0, 0, 2, 0]


def test_the_gradients_equal_finite_differences():
    random = np.random.default_rng(0)
    layers = [random.normal(size=shape) for shape in [(5, 6), (7, 3), (4, 1)]]
    inputs, error = random.normal(size=(9, 4)), random.normal(size=9)
    gradients = network._gradients(layers, network._forward(layers, inputs), error)
    before = network._forward(layers, inputs)[-1][:, 0] @ error
    for layer, gradient in zip(layers, gradients, strict=True):
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-7
            after = network._forward(layers, inputs)[-1][:, 0] @ error
            layer[place] -= 1e-7
            assert gradient[place] == pytest.approx((after - before) / 1e-7, abs=1e-4)
