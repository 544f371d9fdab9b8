from dataclasses import replace

import pytest
from support.talk import arrays_of, chat_of, letters, messages_of, say, simulated

from worldchat import group_conversations
from worldchat.config.tasks import Conversations
from worldchat.conversations import rules
from worldchat.conversations.names import addressees, find_mentions
from worldchat.errors import WorldchatError

CROWD = [say(0, "ann", "how do i smelt"), say(1, "bo", "hm"), say(2, "cy", "hm")]


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("Mirabel", "mirabel: try the forge", True),
        ("Mirabel", "@Mirabel try the forge", True),
        ("Mirabel", "that is what Mirabel told me", True),
        ("Mirabel", "mira, try the forge", True),
        ("Mirabel", "try the forge mirable", True),
        ("Mirabel", "mirabel:try the forge", True),
        ("Mirabel_42", "mirabel try the forge", True),
        ("Dark Lord", "dark, try the forge", True),
        ("Ёжик", "ёжик, привет", True),
        ("Mirabel", "what a mira that was", False),
        ("Mirabel", "try the forge", False),
    ],
)
def test_names_are_found_in_full_in_part_and_mistyped(name, text, named):
    messages = arrays_of([say(0, name), say(1, "other"), say(2, "third", text)])
    assert addressees(messages, find_mentions(messages)).tolist() == [-1, -1, 0 if named else -1]


def test_a_name_counts_only_where_its_player_has_been_heard():
    lines = [
        say(0, "mira", world="a"),
        say(1, "bo", "mira: hi", world="b"),
        say(2, "mira", "mira is me", world="b"),
    ]
    messages = arrays_of(lines)
    assert addressees(messages, find_mentions(messages)).tolist() == [-1, -1, -1]


def test_an_ordinary_word_does_not_name_the_player_who_is_called_so():
    lines = [say(row, "ann", "i need help with this") for row in range(9)]
    messages = arrays_of([*lines, say(10, "help"), say(11, "bo", "that did help a lot")])
    assert addressees(messages, find_mentions(messages))[-1] == -1


def test_names_and_turns_keep_two_conversations_apart_in_a_crowd():
    lines = [
        say(10, "dee", "where is the bank?"),
        say(11, "eli", "ann: with coal"),
        say(12, "fay", "dee: north of here"),
        say(13, "ann", "thanks"),
        say(14, "dee", "found it"),
        say(15, "eli", "dee: it shuts at night"),
        say(16, "eli", "so hurry"),
    ]
    assert letters(CROWD + lines, "best") == "aaa" + "bababbb"


def test_a_bot_answers_whoever_gave_the_command():
    lines = [
        say(10, "dee", "!bank"),
        say(10, "oracle", "north"),
        say(11, "eli", "!rules"),
        say(11, "oracle", "be kind"),
    ]
    assert letters(CROWD + lines, "best")[3:] == "bbcc"


def test_a_lull_ends_a_conversation_only_when_others_talk_over_it():
    asked, again = say(10, "dee", "where is the bank?"), say(300, "dee", "anyone for a hunt?")
    assert letters([*CROWD, asked, again], "best")[3:] == "bb"
    busy = [say(20 + 20 * turn, "ann") for turn in range(10)]
    assert letters([*CROWD, asked, *busy, again], "best")[3:] == "b" + "a" * 10 + "c"


def test_a_newcomer_joins_those_in_earshot_however_busy_the_rest_of_the_world():
    elsewhere = [say(1, f"p{number}", at=(100, 100)) for number in range(80)]
    for place, expected in [((-2, -2), "a"), ((2.9, 0), "a"), ((3, 1), "c")]:
        assert letters([say(0, "ann", at=(0, 0)), *elsewhere, say(2, "bo", at=place)], "best")[-1] == expected


def test_private_talk_notices_channels_and_worlds_stay_apart():
    lines = [
        say(0, "ann"),
        say(1, "ann", recipient="bo"),
        say(2, "bo", "bo has joined", channel="system"),
        say(3, "bo", recipient="ann"),
        say(4, "cy", recipient="ann"),
        say(5, "cy", channel="guild"),
        say(6, "ann"),
        say(7, "ann", world="other"),
    ]
    assert letters(lines, "best") == "abcbdeaf"


@pytest.mark.parametrize("model", ["paper", "best"])
def test_no_messages_and_no_words_are_no_fault(model):
    assert len(group_conversations(chat_of([]), model)) == 0
    assert letters([say(0, "ann", "..."), say(1, "", "-")], model, radius=0) == "aa"


def test_an_unknown_model_is_refused():
    with pytest.raises(WorldchatError, match="paper or best"):
        group_conversations(chat_of(CROWD), "bets")


def test_conversations_carry_over_from_block_to_block(monkeypatch):
    messages = messages_of(simulated(days=40, labelled=300)[1].slice(0, 1500), Conversations())
    whole = rules.group_by_rules(messages, 3)
    monkeypatch.setattr(rules, "_BLOCK", 100)
    assert (rules.group_by_rules(messages, 3) == whole).all()
    assert (whole[whole] == whole).all()


def test_a_player_is_named_by_a_former_name_too():
    messages = arrays_of([say(0, "Mirabel"), say(1, "other"), say(2, "third", "zedd: try the forge")])
    renamed = replace(messages, other_names={"Zedd": "Mirabel", "Gone": "nobody here"})
    assert [addressees(own, find_mentions(own))[2] for own in (messages, renamed)] == [-1, 0]
