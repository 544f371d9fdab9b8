"""The words that set a region apart, ranked by clarity: P(w|region) log(P(w|region) / P(w|all))."""

import re
from itertools import islice

import numpy as np
from lemminflect import getAllInflections, getAllLemmas
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from worldchat.corpus.tokenisers import UNSPACED
from worldchat.corpus.words import Vocabulary

TERMS = 20
_SHORTEST = 5
# Most words of these scripts have one or two characters, and the tokeniser `chat` cuts them into pairs.
_DENSE_SCRIPT = re.compile(f"[{UNSPACED}\uac00-\ud7af]")
# The tokenisers delete apostrophes, so "they're" arrives as "theyre".
_CONTRACTION = re.compile(
    r"(?:does|did|was|were|is|are|has|have|had|could|would|should|must)nt"
    r"|(?:that|there|here|what|where|who|they|you|she|could|would|should)(?:s|re|ve|ll|d)"
)


def is_content_word(word: str) -> bool:
    """The paper's filter. An adjective that is also a noun goes if it has a comparative: great, not giant."""
    if _DENSE_SCRIPT.search(word):
        return True
    if len(word) < _SHORTEST or word in ENGLISH_STOP_WORDS or _CONTRACTION.fullmatch(word):
        return False
    classes = set(getAllLemmas(word))
    if classes and classes <= {"ADJ", "ADV"}:
        return False
    return "JJR" not in getAllInflections(word, "ADJ") and word not in ("better", "worse", "worst")


def rank_terms(
    counts: sparse.csc_array, vocabulary: Vocabulary, filtered: bool
) -> list[list[tuple[str, float]]]:
    """Each region's best terms with their clarity, from words by regions. Ties go by the alphabet."""
    overall = counts.sum(axis=1) / max(counts.sum(), 1)
    spelling = vocabulary.words
    ranked = []
    for region in range(counts.shape[1]):
        said = slice(counts.indptr[region], counts.indptr[region + 1])
        words, share = counts.indices[said], counts.data[said] / max(counts.data[said].sum(), 1)
        clarity = (share * np.log(share / overall[words])).round(12)
        terms = zip((spelling[word] for word in words), clarity.tolist(), strict=True)
        ordered = sorted(terms, key=lambda term: (-term[1], term[0]))
        kept = (term for term in ordered if not filtered or is_content_word(term[0]))
        ranked.append(list(islice(kept, TERMS)))
    return ranked
