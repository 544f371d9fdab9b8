"""Does a player's talk tell how much they have played better than their number of messages does?

    python benchmarks/experience.py CHAT [EVENTS]

The logs need a world for each round or match. A ridge regression on tf-idf words and character n-grams
predicts the logarithm of the rounds played, in five folds that hold players out whole. It prints Spearman's
correlation with the truth, and the 95% interval of its lead over the message count, by resampling players.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union

import worldchat


def judge(title, items):
    """`items` has player, text, messages and rounds."""
    terms = make_union(
        TfidfVectorizer(token_pattern=r"\S+", lowercase=False, sublinear_tf=True, min_df=3),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True, min_df=3),
    )
    model, folds = make_pipeline(terms, Ridge(3)), GroupKFold(5, shuffle=True, random_state=0)
    talk = cross_val_predict(model, items.text, np.log1p(items.rounds), groups=items.player, cv=folds)

    def correlations(rows):
        return [spearmanr(guess[rows], items.rounds.to_numpy()[rows])[0] for guess in guesses]

    guesses, players = (talk, items.messages.to_numpy()), [*items.groupby("player").indices.values()]
    draws = np.random.default_rng(0).integers(len(players), size=(200, len(players)))
    leads = [np.subtract(*correlations(np.concatenate([players[one] for one in draw]))) for draw in draws]
    (own, count), (low, high) = correlations(slice(None)), np.percentile(leads, [2.5, 97.5])
    print(f"{title}: talk {own:.2f}, message count {count:.2f}, lead {low:+.2f} to {high:+.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("chat")
    parser.add_argument("events", nargs="?")
    chat, events = worldchat.read_logs(**vars(parser.parse_args()))
    chat = chat.rename(columns={"speaker": "player"})
    present = events.explode("participants").rename(columns={"participants": "player"})
    played = pd.concat([chat, present]).sort_values("time").drop_duplicates(["player", "world"])
    total = played.player.value_counts().rename("rounds")

    def said(rows, *keys):
        return rows.groupby([*keys]).text.agg(text="\n".join, messages="size").reset_index()

    judge("all of a player's talk, all their rounds", said(chat, "player").join(total, on="player"))
    by_round = said(chat, "player", "world")
    first = by_round.merge(played.drop_duplicates("player")[["player", "world"]])
    judge("their first round's talk, all their rounds", first.join(total, on="player"))
    played["rounds"] = played.groupby("player").cumcount()
    judge("one round's talk, their rounds before it", by_round.merge(played[["player", "world", "rounds"]]))


if __name__ == "__main__":
    main()
