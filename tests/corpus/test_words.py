import itertools
import random

import numpy as np
import pyarrow as pa
import pytest
from support import naive

from worldchat.corpus.encoding import tokenise, word_pieces
from worldchat.corpus.tokenisers import spellings
from worldchat.corpus.words import Words, renumbered, save_words


def spelt(texts, tokeniser="words"):
    words = tokenise(texts, tokeniser)
    return [[words.vocabulary[word] for word in words[i : i + 1].flat] for i in range(len(words))]


@pytest.mark.parametrize(
    ("tokeniser", "text", "expected"),
    [
        ("words", "DON'T pull!", "dont pull"),
        ("words", " 5$ café\u00a0ΟΔΟΣ … a_b ", "5 café οδος ab"),
        ("words", "?!", ""),
        ("ascii", "café 你好 ok", "caf ok"),
        ("chat", "nooooo :) :D pull?? go!", "noo :) :d pull ? go !"),
        ("chat", "wts 1,500 at www.example.org/x 🐉<3", "wts <number> at <link> 🐉 <3"),
        ("chat", "打龙吗 don't,run", "打龙 龙吗 dont run"),
    ],
)
def test_tokenisers(tokeniser, text, expected):
    assert spelt(pa.array([text]), tokeniser) == [expected.split()]


@pytest.mark.parametrize("seed", range(5))
def test_any_text_in_any_parts_gives_the_naive_words(seed):
    draw = random.Random(seed)
    texts = ["".join(draw.choices("aAbΣİß'!€ \t\n\u2003\x1c1😀", k=draw.randrange(9))) for _ in range(200)]
    parts = [pa.array(texts[start : start + 7 + seed]) for start in range(0, 200, 7 + seed)]
    assert spelt(pa.chunked_array(parts)) == [naive.words(text) for text in texts]
    assert (
        Words.joined([*word_pieces(parts, "words")]).vocabulary
        == tokenise(pa.array(texts), "words").vocabulary
    )


def test_batches_change_nothing():
    parts = [pa.array(["a b", "", None]), pa.array([], pa.string()), pa.array(["b! ?", "c a"])]
    whole, batched = tokenise(pa.chunked_array(parts), "words"), Words.joined([*word_pieces(parts, "words")])
    assert list(whole.ids) == list(batched.ids) == [0, 1, 1, 2, 0]
    assert list(whole.lengths) == list(batched.lengths) == [2, 0, 0, 1, 2]


def test_stored_words_give_the_same_counts_for_every_stretch(tmp_path):
    words = tokenise(pa.array([" ".join("abcde"[: i % 6]) for i in range(30)]), "words")
    save_words(tmp_path, [words])
    stored = Words.load(tmp_path)
    for start, end in itertools.combinations_with_replacement(range(31), 2):
        assert list(stored[start:end].counts()) == list(np.bincount(words[start:end].flat, minlength=5))


def test_counts_and_sums_of_chosen_rows():
    words = tokenise(pa.array(["a b a", "...", "c", "b", "!"]), "words")
    assert list(words[1:].counts()) == [0, 1, 1]
    assert list(words[np.array([3, 0])].counts(np.array([10, 1]))) == [2, 11, 0]
    assert list(words.sums(np.array([1.0, 10, 100]))) == [12, 0, 100, 10, 0]
    values = np.arange(18.0).reshape(3, 6)
    assert (words.sums(values)[0] == 2 * values[0] + values[1]).all()


def test_shares_that_were_tokenised_apart_join_into_the_same_ids(tmp_path):
    shares = [["a b", "c"], [], ["d c", "", "b e a"], ["?"]]
    pieces = [tokenise(pa.array(texts, pa.string()), "words") for texts in shares]
    save_words(tmp_path, renumbered(pieces))
    joined = Words.load(tmp_path)
    assert (joined.vocabulary.words, list(joined.ids)) == (list("abcde"), [0, 1, 2, 3, 2, 1, 4, 0])
    assert list(joined.lengths) == [2, 1, 2, 0, 3, 0]


def test_tokens_are_spelt_as_they_were_most_often_typed():
    typed = spellings(["Don't :D", "don't, nooooo!", "I don't (Mira) 12", ":D d"])
    assert " ".join(map(typed.get, ["dont", "d", "noo", "mira", "i"])) == "don't :D nooooo Mira I"
    assert "<number>" not in typed
