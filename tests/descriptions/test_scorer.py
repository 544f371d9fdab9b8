"""All chat here is model-written, and none of it is among the built-in lines."""

import codecs

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support.encoder import SpellingEncoder, encoder_folder

import worldchat
from worldchat.config.detection import BUILT_IN
from worldchat.corpus.encoding import encode_chat
from worldchat.descriptions import matching
from worldchat.descriptions.lines import built_in_lines
from worldchat.descriptions.scorer import MATCH, Scorer
from worldchat.errors import WorldchatError
from worldchat.logs.schema import CHAT
from worldchat.results.parquet import write_parquet

TELLING = {
    "abuse": ["ur such a moron", "stfu you clown", "ну ты и тупой дебил", "eres un idiota inútil"],
    "threats": ["i know your address and im coming for you", "i'm going to find you and hurt you"],
    "accusations": ["somebody stole all the iron from my chest", "he’s using xray for sure"],
}
HARMLESS = [
    "lets kill the ender dragon tonight",
    "that build is sick",
    "your station looks great from here",
    "i'll drop the wood at your place",
    "he is over by my farm",
    "у тебя есть немного угля?",
]
ABUSE = {"abuse": {"sounds_like": ["abuse"]}}


@pytest.fixture(scope="module")
def by_spelling():
    return Scorer.learn({name: {"sounds_like": [name]} for name in TELLING}, None)


@pytest.mark.parametrize("name", [*BUILT_IN, "ordinary"])
def test_a_built_in_has_hundreds_of_lines_in_several_scripts(name):
    lines = set(built_in_lines(name))
    assert len(lines) > 200 and sum("о" in line for line in lines) > 5
    assert lines.isdisjoint([*HARMLESS, *(line for told in TELLING.values() for line in told)])


def test_built_ins_match_their_own_kind_and_no_near_miss(by_spelling):
    for column, told in enumerate(TELLING.values()):
        assert by_spelling.scores(told, None)[:, column].min() >= MATCH
    assert by_spelling.scores(HARMLESS, None).max() < MATCH


def test_a_slur_is_flagged_however_mild_its_line(by_spelling):
    line = "we could put the wheat farm by the river, {}, if there is room"
    scores = by_spelling.scores([line.format("friend"), line.format(codecs.decode("xvxr", "rot13"))], None)
    assert scores[0, 0] < 0 and scores[1, 0] > MATCH + 3 and scores[1, 1:].max() < MATCH
    assert scores[1, 0] > by_spelling.scores(["fuck", "shit"], None).max()


def test_a_score_depends_on_its_text_alone(by_spelling):
    texts = ["", "   ", "x" * 5000, "don’t steal my stuff", "don't steal my stuff", *HARMLESS]
    together = by_spelling.scores(texts, None)
    assert together.tolist() == [by_spelling.scores([text], None)[0].tolist() for text in texts]
    assert together[3].tolist() == together[4].tolist() and by_spelling.scores([], None).shape == (0, 3)


def test_verdicts_reach_similar_lines_and_leave_the_rest(by_spelling):
    verdicts = {"gg noob squad": False, "noob squad, assemble": False, "join the noob squad": False}
    verdicts |= {"you are a total grelb": True, "what a grelb": True, "go home grelb": True}
    texts = ["noob squad meets at five", "such a grelb", "ur such a moron"]
    before, after = (
        by_spelling.scores(texts, None),
        Scorer.learn(ABUSE, None, {"abuse": verdicts}).scores(texts, None),
    )
    assert after[0, 0] < before[0, 0] - 2 and after[1, 0] > before[1, 0] + 2 and after[2, 0] > MATCH


def test_examples_in_an_unknown_language_do_not_match_all_of_it():
    draw = np.random.default_rng(0)
    words = [
        "czy",
        "masz",
        "trochę",
        "drewna",
        "jutro",
        "idziemy",
        "do",
        "kopalni",
        "gdzie",
        "jest",
        "twój",
        "dom",
        "zaraz",
        "wracam",
    ]
    chat = [" ".join(draw.choice(words, 4)) for _ in range(300)]
    typed = [
        "czy masz mózg, głupku",
        "gdzie jest twój rozum, głupku",
        "idziemy do sądu, złodzieju",
        "zaraz cię zniszczę",
    ]
    scorer = Scorer.learn({"own": {"sounds_like": typed}}, None)
    plain, fitted = (one.scores([*chat, typed[0]], None) for one in (scorer, scorer.for_chat(chat, None)))
    assert np.mean(plain >= MATCH) > 0.3 and np.mean(fitted >= MATCH) < 0.1 and fitted[-1] >= MATCH


def test_beyond_what_is_encoded_telling_words_and_judged_lines_are_still_read(by_spelling, monkeypatch):
    monkeypatch.setattr(matching, "MOST_ENCODED", 5)
    monkeypatch.setattr(matching, "SAMPLE_ENCODED", 3)
    texts = [*HARMLESS, "ur such a moron", *HARMLESS, "stfu you clown"]
    messages = encode_chat(
        pa.Table.from_pylist([{"time": 0, "speaker": "a", "text": t} for t in texts], CHAT), ["chat"]
    )
    assert [*map(sorted, matching.sounding_like(by_spelling, messages, [{1: True}, {}, {}]))] == [
        [1, 6, 13],
        [],
        [],
    ]


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        (["xray"], [0]),
        (["xray*"], [0, 1]),
        (["free op", "ass"], [2]),
        (["don't"], [4]),
        (["外挂", "c++"], [5, 6]),
        (["a.b"], []),
    ],
)
def test_words_stand_whole_in_any_case(tmp_path, words, rows):
    texts = [
        "got XRAY?",
        "xraying",
        "Free  OP!",
        "first class, carefree opera",
        "don’t",
        "他开外挂了",
        "c++ axb",
    ]
    write_parquet(tmp_path / "chat.parquet", pa.table({"text": texts}))
    assert [*matching.holding_words(tmp_path / "chat.parquet", words)] == rows


def test_match_keeps_the_rows_order_and_takes_unlike():
    texts = [
        "give me your gems and ill give you twice as many back",
        None,
        "selling gold, 5 emeralds each",
        "nice roof",
    ]
    chat = pd.DataFrame({"text": texts}, index=[9, 3, 3, 1])
    lines = [
        "drop it and I will double it",
        "give me your diamonds and I'll duplicate them",
        "send gold, get double back",
    ]
    scores = worldchat.match(chat, lines, unlike=["selling gold"], encoder=str(encoder_folder()))
    assert scores[0] >= MATCH and scores[1:].max() < MATCH


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["abuze"], "should be one of abuse, threats"),
        ([[]], "example lines"),
        ([["hm"], ["hm"]], "under `unlike` too"),
        (["abuse", None, pd.DataFrame({"id": [1], "verdict": ["perhaps"]})], "yes, no or empty"),
        (["abuse", None, pd.DataFrame({"id": [2], "verdict": [True]})], "No `id` of the verdicts"),
    ],
)
def test_match_names_the_cure(arguments, cure, monkeypatch):
    monkeypatch.setattr("worldchat.api.matching.open_encoder", lambda name: SpellingEncoder())
    with pytest.raises(WorldchatError, match=cure):
        worldchat.match(pd.DataFrame({"id": ["1"], "text": ["hi"]}), *arguments)
