"""The lines of an event's story, each with a score and the reasons why it belongs.

The clues' weights come from hunts, where a party talks beforehand and is of one mind. A killing has two sides, and
most of its talk comes afterwards. So its story is the lines of its moment, with those that they answer or draw.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from worldchat.conversations.audience import EVERYONE, PRIVATE, out_of_earshot
from worldchat.corpus.messages import Messages
from worldchat.measures.chance import probability_of
from worldchat.stories.evidence import LEAST_EVIDENCE, evidence, holds, is_clash, signs_of
from worldchat.stories.excerpt import Excerpt, Language

MIN_SCORE = 0.4
WEIGHTS = Path(__file__).with_name("weights.json")
_TURN_SECONDS = 45
_ANSWER_SECONDS = 90
# A link's weight between speakers out of earshot. Logs without channels may hold shouts.
_FAINT = 0.1
# The weight of links that it takes to outweigh knowing nothing.
_DOUBT = 0.3
# Seconds from the event: a participant's last words and first reactions, and an exchange between the sides.
_MOMENT, _EXCHANGE = (-20, 45), 120
_BREAK = 120
# Of a moment, besides the lines that these answer or draw. Where all are talking, more would bury it.
_MOST_LINES = 8
# The evidence from which a line belongs by itself.
_TELLING = 0.2
# Model-written, and English. In other languages a name or a question mark still ties two lines.
_ASKING = "what why who how where did wait".split()  # noqa: SIM905
_REPLYING = """yes yeah yea yep ya no nope nah not never didnt wasnt dont because cause cuz bc sorry ok okay fine he
    she they it thats""".split()  # noqa: SIM905


def tell(
    excerpt: Excerpt,
    language: Language | None = None,
    threshold: float = LEAST_EVIDENCE,
    min_score: float | None = None,
    explain: bool = True,
) -> pa.Table:
    """The story's messages in order, each with its `score`, from 0 to 1, and if `explain` its `reason`.

    It is empty unless the evidence exceeds `threshold`. With `min_score`, it is simply all that scores as much.
    """
    clues, scores, chosen = {}, np.zeros(0), np.zeros(0, np.int64)
    if len(excerpt.rows) and (min_score is not None or evidence(excerpt).sum() > threshold):
        clues = find_clues(excerpt, language)
        scores = weigh(clues, json.loads(WEIGHTS.read_bytes()))
        clues |= _choose(excerpt, clues, scores >= MIN_SCORE)
        scores = np.maximum(scores, MIN_SCORE * clues["chosen"])
        chosen = np.flatnonzero(clues["chosen"] if min_score is None else scores >= min_score)
    story = excerpt.table.take(chosen).append_column("score", pa.array(scores[chosen].round(6)))
    if not explain:
        return story
    reasons = []
    for at in chosen.tolist():
        clue = {name: value[at] for name, value in clues.items()}
        telling = language.telling(excerpt.rows[at]) if language and clue["language"] > 0.8 else []
        reasons.append(_reason(excerpt, at, clue, telling))
    return story.append_column("reason", pa.array(reasons, pa.string()))


def weigh(clues: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    return probability_of(sum(weight * clues[name] for name, weight in weights.items()))


def find_clues(excerpt: Excerpt, language: Language | None) -> dict[str, np.ndarray]:
    """For each clue, a number for each message."""
    clues, count = _without_language(excerpt)[0], len(excerpt.rows)
    words = language.of_messages(excerpt.rows) if language else np.zeros(count)
    unjudged = np.full(count, float(language is None))
    return clues | {
        "language": np.maximum(words, 0).astype(float),
        "no_language": unjudged,
        "unjudged_participant": clues["participant"] * unjudged,
    }


@lru_cache(1)
def _without_language(excerpt: Excerpt) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The clues, and for each pair of messages whether the speakers could hear each other."""
    messages, signs = excerpt.messages, signs_of(excerpt)
    seconds, party, names_event = signs.seconds, signs.participant, signs.names_event
    later = seconds[None, :] - seconds[:, None]
    same_speaker = messages.speaker[:, None] == messages.speaker
    by_name = signs.addressee[:, None] == messages.speaker
    heard = _same_room(messages, signs.radius, by_name)
    # Row i weighs the messages that i may answer or be answered by, and in the end sums to under 1.
    links = heard * np.exp(-abs(later) / _TURN_SECONDS) * (1 + 2 * same_speaker + 3 * (by_name | by_name.T))
    np.fill_diagonal(links, 0)
    # However many talk out of earshot, together they must not drown those who stand by.
    faint = links * (heard < 1)
    links -= faint * (1 - _DOUBT / np.maximum(faint.sum(axis=1, keepdims=True), _DOUBT))
    links /= links.sum(axis=1, keepdims=True) + _DOUBT
    follows = np.triu(heard * np.exp(-abs(later) / _ANSWER_SECONDS), 1)
    answers = follows * ~same_speaker
    # A call names the event beforehand, and is answered by someone of the party.
    calls = names_event * (seconds <= 0) * (answers * party).max(axis=1, initial=0)
    caller = (same_speaker * heard * np.exp(-abs(later) / 300) * calls).max(axis=1, initial=0)
    answers_call = party * (answers.T * calls).max(axis=1, initial=0)

    values = {
        "participant": party,
        "near": signs.distance <= signs.radius,
        "out_of_earshot": signs.out_of_earshot,
        "names_event": names_event,
        "names_party": signs.names_party,
        # A whisper to or from an outsider is another matter, unless it is the call itself.
        "private": signs.aside & (np.maximum(caller, answers_call) < 0.25),
        "earlier": np.log1p(np.maximum(-seconds, 0) / 120),
        "later": np.log1p(np.maximum(seconds, 0) / 60),
        "calls": calls,
        "caller": caller,
        "answers_call": answers_call,
        "among_party": ~party * (links @ party),
        "with_companions": party * ((links * ~same_speaker) @ party),
        "among_names": links @ names_event,
        # What cannot be known must not count against a message.
        "no_name": np.full(len(messages), not (names_event >= 0.5).any()),
        "no_place": np.isnan(signs.distance),
        "no_party": np.full(len(messages), not excerpt.query.players),
        "constant": np.ones(len(messages)),
    }
    return {name: value.astype(float) for name, value in values.items()}, heard == 1


def _same_room(messages: Messages, radius: float, addressed: np.ndarray) -> np.ndarray:
    """For each pair, 1 if they share a channel within earshot, and 0 if surely not."""
    channel, reach, speaker = messages.extra["channel"], messages.extra["reach"], messages.speaker
    recipient = messages.extra["recipient"]
    every = np.arange(len(messages))
    apart = out_of_earshot(messages, every, every[:, None], 1.5 * radius)
    same_pair = (addressed & addressed.T) | (
        (speaker[:, None] == speaker) & (recipient[:, None] == recipient)
    )
    private = reach == PRIVATE
    spoken = ~messages.extra["notice"]
    public = reach == EVERYONE
    one_room = (channel[:, None] == channel) | (public[:, None] & public)
    shared = one_room & (same_pair | ~(private[:, None] | private))
    return (shared & spoken[:, None] & spoken) * np.where(apart, _FAINT, 1)


def _choose(excerpt: Excerpt, clues: Mapping[str, np.ndarray], likely: np.ndarray) -> dict[str, np.ndarray]:
    """Which lines are `chosen`, and which of them as an `answer` to another, or for being `answered`."""
    query, telling, called = excerpt.query, evidence(excerpt) >= _TELLING, (clues["calls"] > 0.25).any()
    # A kill by two players whom nobody called to it may well be that of one by the other.
    duel = query.type.casefold() == "kill" and len(query.players) == 2 and not called
    parent = _answered(excerpt)
    if duel or is_clash(query) or len(query.players) == 1:
        chosen = _of_the_moment(excerpt, telling)
        chosen |= likely & (clues["caller"] + clues["answers_call"] > 0.25) & (not is_clash(query))
        chosen |= (parent >= 0) & chosen[parent]
    else:
        # A hunt's story starts with the first run of talk that has a sign of it.
        lines, chosen = np.flatnonzero(likely), telling if not likely.any() else likely.copy()
        run = np.cumsum(np.diff(signs_of(excerpt).seconds[lines], prepend=-np.inf) > _BREAK)
        marked = (telling | (clues["names_event"] >= 0.5) | (clues["language"] > 1.5))[lines]
        chosen[lines] = run >= run[marked].min(initial=run.max(initial=0))
    answered = np.isin(np.arange(len(parent)), parent[chosen])
    return {"chosen": chosen | answered, "answer": (parent >= 0) & chosen, "answered": answered}


def _of_the_moment(excerpt: Excerpt, telling: np.ndarray) -> np.ndarray:
    """Telling lines by anyone, what participants said as it happened, and what they said to each other."""
    signs, speaker, heard = signs_of(excerpt), excerpt.messages.speaker, _without_language(excerpt)[1]
    sides = signs.participant & (abs(signs.seconds) <= _EXCHANGE)
    exchange = sides & (heard & sides & (speaker[:, None] != speaker)).any(axis=1)
    moment = signs.participant & (_MOMENT[0] <= signs.seconds) & (signs.seconds <= _MOMENT[1])
    chosen = signs.audible & (telling | moment | exchange)
    weight = evidence(excerpt) + np.exp(-abs(signs.seconds) / _TURN_SECONDS)
    chosen[np.argsort(np.where(chosen, -weight, np.inf), kind="stable")[_MOST_LINES:]] = False
    return chosen


def _answered(excerpt: Excerpt) -> np.ndarray:
    """The line that each answers, or -1: the last of the player it names, else the one before if the two fit."""
    messages, signs, heard = excerpt.messages, signs_of(excerpt), _without_language(excerpt)[1]
    speaker, addressee, every = messages.speaker, signs.addressee, np.arange(len(heard))
    earlier = np.tril(heard & (signs.seconds[:, None] - signs.seconds <= _TURN_SECONDS), -1)
    others = earlier & (speaker[:, None] != speaker)
    named, before, last = (
        np.where(pairs, every, -1).max(axis=1)
        for pairs in (others & (addressee[:, None] == speaker), others, earlier)
    )
    asks = holds(messages, ["?"]) | holds(messages, _ASKING, first=True)
    # Only the first line after a question answers it, but a denial may take its speaker two lines.
    fits = (asks[before] & (before == last)) | (addressee[before] == speaker)
    fits |= holds(messages, _REPLYING, first=True)
    return np.where(named >= 0, named, np.where(fits, before, -1))


def _reason(excerpt: Excerpt, at: int, clue: Mapping[str, float], telling: list[str]) -> str:
    signs = signs_of(excerpt)
    involved = "a participant" if excerpt.query.players else "someone who was there"
    who, seconds = involved if clue["participant"] else "a bystander", abs(round(signs.seconds[at]))
    when = f"{seconds} s" if seconds < 120 else f"{round(seconds / 60)} min"
    when = f"{when} {'before' if signs.seconds[at] < 0 else 'after'}" if seconds else "as it happened"
    reasons = {
        f"said {'nearby ' if clue['near'] else ''}by {who} {when}": True,
        "names the event": clue["names_event"] >= 0.5,
        "names a participant": clue["names_party"],
        "sounds like a reaction": signs.reaction[at] > 0.75,
        f"has words common at such events ({', '.join(telling)})": telling,
        "a participant replies to it": clue["calls"] > 0.25,
        "by the player who called them": clue["caller"] > 0.25 >= clue["calls"] and not clue["participant"],
        "answers an earlier line": clue["answers_call"] > 0.25 or clue["answer"],
        "a later line answers it": clue["answered"] and clue["calls"] <= 0.25,
    }
    return "; ".join(reason for reason, held in reasons.items() if held)
