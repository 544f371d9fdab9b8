"""Measures `abuse` and verdicts against people's labels: python benchmarks/abuse.py CONDA/data WORK [train]

CONDA is a clone of usydnlp/CONDA, Dota 2 chat in which the intents E and I are abuse. WORK keeps the encoder and its
vectors. A simulated moderator gives the train file's labels as verdicts, and the valid file is scored. With `train`,
which is how methods are chosen, half of the train file's matches take the valid file's place.
"""

import sys
from pathlib import Path

import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from worldchat.corpus.encoder import Encoder, fetch_encoder
from worldchat.descriptions.scorer import MATCH, Scorer

ROUNDS, EACH_ROUND = 5, 40
# Orders in which a moderator may go through the flagged lines, and one that takes any line.
ORDERS = {
    "least sure first": lambda lines: lines[lines.score >= MATCH].sort_values("score"),
    "most serious first": lambda lines: lines.sort_values("score", ascending=False),
    "at random": lambda lines: lines.sample(frac=1, random_state=0),
}


def read(path):
    lines = pd.read_csv(path)
    text = lines.utterance.fillna("").str.replace(" [SEPA] ", " ", regex=False)
    return pd.DataFrame({"match": lines.matchId, "text": text, "abuse": lines.intentClass.isin(["E", "I"])})


def supervised(taught, tested, encoder):
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True).fit(taught.text)
    known, new = (
        sparse.hstack([ngrams.transform(lines.text), encoder.encode([*lines.text])], format="csr")
        for lines in (taught, tested)
    )
    return (
        LogisticRegression(C=4, solver="liblinear", dual=True).fit(known, taught.abuse).decision_function(new)
    )


def main(folder, work, side=None):
    fetch_encoder(None, work / "model")
    encoder, taught = Encoder(work / "model", work / "vectors"), read(folder / "CONDA_train.csv")
    if side:
        taught, tested = (taught[taught.match % 2 == half] for half in (0, 1))
    else:
        tested = read(folder / "CONDA_valid.csv")

    def scores(lines, verdicts=None, encoder=encoder):
        scorer = Scorer.learn({"abuse": {"sounds_like": ["abuse"]}}, encoder, {"abuse": verdicts or {}})
        return scorer.scores([*lines.text], encoder)[:, 0]

    def report(name, scored):
        precision = average_precision_score(tested.abuse, scored)
        print(f"{name}: AUC {roc_auc_score(tested.abuse, scored):.3f}, average precision {precision:.3f}")
        return precision

    report("by spelling alone", scores(tested, encoder=None))
    start = report("no labels", unaided := scores(tested))
    right = tested.abuse[unaided >= MATCH]
    print(f"  flagged lines: precision {right.mean():.2f}, recall {right.sum() / tested.abuse.sum():.2f}")
    best = report("all labels", supervised(taught, tested, encoder))
    for name, order in ORDERS.items():
        verdicts = {}
        for _ in range(ROUNDS):
            waiting = taught[~taught.text.isin(verdicts)]
            # Drawing at random needs no scores.
            scored = waiting if name == "at random" else waiting.assign(score=scores(waiting, verdicts))
            verdicts |= (
                order(scored).drop_duplicates("text").head(EACH_ROUND).set_index("text").abuse.to_dict()
            )
        reached = report(f"{len(verdicts)} verdicts, {name}", scores(tested, verdicts))
        print(f"  {(reached - start) / (best - start):.0%} of the gap to all labels")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
