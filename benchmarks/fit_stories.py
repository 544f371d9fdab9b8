"""Fits the weights of `worldchat search` on a simulated world, and rewrites stories/weights.json.

    snakemake stories --cores 2 --config seed=1 results=results/seed1
    python benchmarks/fit_stories.py results/seed1

Use another seed than 0, whose figures the docs quote. Real logs often lack places, channels, names or a
trained model, so each event is also learnt with some of these hidden, and with more unrelated talk.
"""

import argparse
import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from pyarrow import csv
from scipy.optimize import minimize
from scipy.special import expit

from worldchat.config.settings import Settings
from worldchat.conversations.audience import LOCAL, PRIVATE
from worldchat.history.logbook import Logbook
from worldchat.results.folder import Results
from worldchat.results.parquet import read_parquet
from worldchat.stories.largest import simple_story, true_stories
from worldchat.stories.query import queries_of
from worldchat.stories.story import MIN_SCORE, WEIGHTS, find_clues, weigh
from worldchat.stories.storyteller import Storyteller
from worldchat.times import MICROSECONDS

PENALTY = 5
# A weight of the wrong sign would only hold in the simulated world.
AGAINST = {"out_of_earshot", "private", "earlier", "later"}
EITHER = {"constant", "no_language", "no_name", "no_place", "no_party"}


def with_asides(excerpt, truth, random):
    """Puts some unrelated lines into the mouths of those in the story, on their channel and at their place."""
    messages, story = excerpt.messages, np.flatnonzero(truth)
    source = np.arange(len(messages))
    if len(story):
        between = np.setdiff1d(np.arange(story[0], story[-1]), story)
        asides = random.permutation(between)[: len(story) // 3]
        source[asides] = story[np.searchsorted(story, asides)]
    return replace(excerpt, messages=replace(messages[source], time=messages.time, words=messages.words))


def with_less(excerpt, language, random):
    query, messages = excerpt.query, excerpt.messages
    # An exact stamp would lie anywhere in the minute that ends at this one.
    query = replace(query, time=query.time - int(random.integers(60)) * MICROSECONDS)
    if random.random() < 0.4:
        nowhere = np.full(len(messages), np.nan)
        query, messages = replace(query, place=None), replace(messages, x=nowhere, y=nowhere)
    elif query.place and random.random() < 0.25:
        query = replace(query, players=())
    if random.random() < 0.4:
        private = messages.extra["reach"] == PRIVATE
        one_channel = {"channel": private.astype(int), "reach": np.where(private, PRIVATE, LOCAL)}
        messages = replace(messages, extra={**messages.extra, **one_channel})
    if random.random() < 0.4:
        query = replace(query, name="")
    return replace(excerpt, query=query, messages=messages), language if random.random() < 0.6 else None


def regress(values, truth):
    names = list(values[0])
    table = np.stack([np.concatenate([one[name] for one in values]) for name in names], axis=1)

    def loss(weights):
        odds = table @ weights
        cost = np.logaddexp(0, odds).sum() - odds[truth].sum() + PENALTY * weights @ weights
        return cost, table.T @ (expit(odds) - truth) + 2 * PENALTY * weights

    bounds = [(None, None) if n in EITHER else (None, 0) if n in AGAINST else (0, None) for n in names]
    fitted = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds).x
    return {name: round(weight, 2) for name, weight in zip(names, fitted, strict=True) if abs(weight) > 0.005}


def f_measure(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    results = parser.parse_args().results
    teller = Storyteller.of(Logbook(Results(results), Settings()))
    events = read_parquet(teller.events)
    stories = true_stories(read_parquet(teller.chat), csv.read_csv(results / "simulated/truth/messages.csv"))
    random, cases, whole = np.random.default_rng(0), [], []
    for excerpt, event in zip(teller.around(queries_of(events)), events["id"].to_pylist(), strict=True):
        truth = np.isin(excerpt.table["id"].to_pylist(), list(stories.get(event, ())))
        language = teller.languages.of(excerpt.query)
        whole.append((excerpt, truth))
        harder = [with_less(with_asides(excerpt, truth, random), language, random) for _ in range(2)]
        for variant, known in [(excerpt, language), *harder]:
            # Only by its language can a party's talk be seen to hold no story.
            if len(excerpt.rows) and (known or event in stories):
                cases.append((find_clues(variant, known), truth))

    truth = np.concatenate([truth for _, truth in cases])
    weights = regress([clues for clues, _ in cases], truth)
    scores = np.concatenate([weigh(clues, weights) for clues, _ in cases])
    print(f"F on all these cases: {f_measure(scores >= MIN_SCORE, truth):.3f}")
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")

    def simple_f(window):
        found = [np.isin(one.table["id"], simple_story(one, window)["id"]) for one, _ in whole]
        return f_measure(np.concatenate(found), np.concatenate([truth for _, truth in whole]))

    window = max(itertools.product((240, 360, 480, 600), (0, 60, 120)), key=simple_f)
    print(f"The simple rule does best with SIMPLE_WINDOW = {window}.")


if __name__ == "__main__":
    main()
