"""What the training chat says about words: their topics, and the kind of turn that they mark."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from worldchat.conversations.learned.context import Context
from worldchat.conversations.names import TOKENISER, whole_name, word_ids
from worldchat.corpus.words import Vocabulary

_TOPICS = 48
_FEWEST_USES = 3
_CUE_WORDS = 1500
_CUE_SHRINKAGE = 4.0


@dataclass(frozen=True)
class Bags:
    """Messages by words, without the names of the players whom they address."""

    words: sparse.csr_array
    first: sparse.csr_array

    @classmethod
    def of(cls, context: Context) -> "Bags":
        words = context.messages.words[TOKENISER]
        row = np.repeat(context.every, words.lengths)
        ids = word_ids(words.vocabulary)
        players, addressee = np.unique(context.addressee, return_inverse=True)
        names = context.messages.speakers
        name = np.array(
            [ids.get(whole_name(names[p]), -1) if 0 <= p < len(names) else -1 for p in players], int
        )
        leads = (np.diff(row, prepend=-1) > 0) & (context.mentions.leading & (context.addressee >= 0))[row]
        kept = ~leads & (words.flat != name[addressee][row])
        row, word = row[kept], words.flat[kept].astype(np.int32)

        def matrix(chosen: np.ndarray | slice) -> sparse.csr_array:
            entries = np.ones(len(row), np.float32)[chosen], (row[chosen], word[chosen])
            return sparse.csr_array(entries, shape=(len(context), len(words.vocabulary))).sign()

        return cls(matrix(slice(None)), matrix(np.diff(row, prepend=-1) > 0))


@dataclass(frozen=True)
class Lexicon:
    words: list[str]
    topics: np.ndarray
    """A vector for each word, longer for rarer ones, from the conversations that it occurs in."""
    cues: np.ndarray
    """For each word, then for each as a message's first, what it says about each kind of turn."""

    def columns(self, vocabulary: Vocabulary) -> sparse.csr_array:
        """Turns a matrix over `vocabulary` into one over these words."""
        ids = word_ids(vocabulary)
        theirs = np.array([ids.get(word, -1) for word in self.words], np.int64)
        own = np.flatnonzero(theirs >= 0)
        entries = np.ones(len(own), np.float32), (theirs[own], own)
        return sparse.csr_array(entries, shape=(len(vocabulary), len(self.words)))

    def read(self, bags: Bags, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
        """Each message's topic vector and cues."""
        columns = self.columns(vocabulary)
        words = bags.words @ columns
        return words @ self.topics, _cue_inputs(words, bags.first @ columns) @ self.cues


def fit_lexicon(
    bags: Bags, vocabulary: Vocabulary, conversation: np.ndarray, turns: np.ndarray, seed: int
) -> Lexicon:
    """`conversation` is any rough grouping. `turns` has a column for each kind, NaN where unlabelled."""
    uses = bags.words.sum(axis=0)
    chosen = np.argsort(-uses, kind="stable")[: (uses >= _FEWEST_USES).sum()]
    words = bags.words[:, chosen]
    labelled = np.flatnonzero(~np.isnan(turns[:, 0]))
    inputs = _cue_inputs(words[labelled], bags.first[:, chosen][labelled]).astype(np.float64)
    centred = turns[labelled] - turns[labelled].mean(axis=0)
    cues = [lsqr(inputs, column, damp=_CUE_SHRINKAGE, iter_lim=40)[0] for column in centred.T]
    return Lexicon(
        [vocabulary[word] for word in chosen],
        _topics(words, conversation, seed),
        np.column_stack(cues).astype(np.float32),
    )


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _cue_inputs(words: sparse.csr_array, first: sparse.csr_array) -> sparse.csr_array:
    weight = 1 / np.sqrt(np.maximum(words.sum(axis=1), 1))
    return sparse.hstack([words[:, :_CUE_WORDS] * weight[:, None], first[:, :_CUE_WORDS] * 0.5], format="csr")


def _topics(words: sparse.csr_array, conversation: np.ndarray, seed: int) -> np.ndarray:
    """Latent semantic analysis, by subspace iteration, which also copes with a handful of words."""
    document = np.unique(conversation, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(document), np.float32), (document, np.arange(len(document)))))
    counts = (members @ words).sign()
    rarity = np.log((1 + counts.shape[0]) / (1 + counts.sum(axis=0))).astype(np.float32)
    weighted = counts * rarity
    weighted = (weighted / np.sqrt(1 + weighted.power(2).sum(axis=1))[:, None]).tocsr()
    basis = np.random.default_rng(seed).standard_normal((words.shape[1], _TOPICS + 1), np.float32)
    for _ in range(5):
        basis = np.linalg.qr(weighted.T @ (weighted @ basis))[0]
    # The first direction only says how common a word is.
    return (unit_rows(basis[:, 1:]) * rarity[:, None] ** 2).astype(np.float32)
