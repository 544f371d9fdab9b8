"""The paper's method as its equations read, with dictionaries and loops. It shares no code with the product."""

import itertools
import math
import unicodedata
from collections import Counter, defaultdict


def words(text):
    return "".join(c for c in text.lower() if unicodedata.category(c)[0] not in "PS").split()


def windows(row, span, square, speaker=None):
    if square and row["x"] is None:
        return []
    halves = [2 * row["time"] // (span * 1_000_000)]
    halves += [math.floor(2 * row[axis] / square) for axis in "xy" if square]
    return [
        (row["world"] or "", speaker, *index) for index in itertools.product(*([h - 1, h] for h in halves))
    ]


def groups(chat, span, square, forensics):
    held = defaultdict(list)
    for message in chat:
        for key in windows(message, span, square, message["speaker"] if forensics else None):
            held[key].append(message)
    return held


def positives(events, span, square, forensics):
    return {
        key
        for event in events
        for speaker in (event["participants"] if forensics else [None])
        for key in windows(event, span, square, speaker)
    }


def log_ratios(inside, outside, vocabulary, smoothing):
    def probability(word, own, other):
        own, other = own[word] / own.total(), other[word] / other.total()
        return smoothing**2 * own + smoothing * (1 - smoothing) * other + (1 - smoothing) / len(vocabulary)

    return {
        w: math.log(probability(w, inside, outside) / probability(w, outside, inside)) for w in vocabulary
    }


def paper(chat, events, until, start, span, square=None, forensics=False, smoothing=0.9, weight=None):
    """Each judged test group's score, label and size. `weight(message, key)` counts a positive message."""
    grid = span, square, forensics
    positive = positives([event for event in events if event["time"] < until], *grid)
    inside, outside, vocabulary = Counter(), Counter(), set()
    for key, held in groups([message for message in chat if message["time"] < until], *grid).items():
        for message in held:
            for word in words(message["text"]):
                vocabulary.add(word)
                if key in positive:
                    inside[word] += weight(message, key) if weight else 1
                else:
                    outside[word] += 1
    ratios = log_ratios(inside, outside, vocabulary, smoothing)
    later = [event for event in events if event["time"] >= start]
    positive = positives(later, *grid)
    eventful = {(world, time) for world, _, time in positives(later, span, None, False)}
    return {
        key: (sum(ratios.get(w, 0) for m in held for w in words(m["text"])), key in positive, len(held))
        for key, held in groups([message for message in chat if message["time"] >= start], *grid).items()
        if not forensics or (key[0], key[2]) in eventful
    }
