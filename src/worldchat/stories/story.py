"""What ties each message of an excerpt to the event, weighed into a score, and why it belongs.

The clues' weights come from hunts, where a party talks beforehand and is of one mind. A killing has two sides, and
most of its talk comes afterwards. So the lines of an event's moment, which the weights undervalue, are added.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from worldchat.conversations.audience import EVERYONE, LOCAL, NOBODY, PRIVATE, out_of_earshot
from worldchat.conversations.names import TOKENISER, Precedents, addressees, find_mentions, word_ids
from worldchat.corpus.messages import Messages
from worldchat.corpus.tokenisers import chat
from worldchat.measures.chance import probability_of
from worldchat.names import name_words
from worldchat.stories.excerpt import Excerpt, Language, distances, is_player
from worldchat.stories.query import Query
from worldchat.times import MICROSECONDS

_TURN_SECONDS = 45
_PRESENT_SECONDS = 90
_ANSWER_SECONDS = 90
# A link's weight between speakers out of earshot. Logs without channels may hold shouts.
_FAINT = 0.1
# The weight of links that it takes to outweigh knowing nothing.
_DOUBT = 0.3
# Seconds before and after the event.
_MOMENT, _WIDER = (45, 60), (120, 120)
_AT_ONCE = 20
_SILENCE, _BREAK = 60, 120
# Among more speakers than this, a bystander's cry may be about anything.
_FEW = 5
_STRONG_LANGUAGE = 1.5
_CLASHES = {"death", "fight", "kick", "ban"}
# Model-written, and English. In other languages the remaining signs still work.
_REACTIONS = set(
    """die died dies dying dead ded death kill killed killing murder rip attack attacked attacking fight hit
    hitting shot shoot shooting respawn help halp run stop ow oww ouch oof oops sorry noo wtf omg gg ez damn
    dammit fuck shit gz grats congrats""".split()  # noqa: SIM905
)
MIN_SCORE = 0.4
WEIGHTS = Path(__file__).with_name("weights.json")


def find_clues(excerpt: Excerpt, language: Language | None) -> dict[str, np.ndarray]:
    """For each clue, a number for each message."""
    clues, count = _without_language(excerpt), len(excerpt.rows)
    words = language.of_messages(excerpt.rows) if language else np.zeros(count)
    unjudged = np.full(count, float(language is None))
    return clues | {
        "language": np.maximum(words, 0).astype(float),
        "no_language": unjudged,
        "unjudged_participant": clues["participant"] * unjudged,
    }


@lru_cache(1)
def _without_language(excerpt: Excerpt) -> dict[str, np.ndarray]:
    query, messages = excerpt.query, excerpt.messages
    seconds = (messages.time - query.time) / MICROSECONDS
    party, distance, radius = _party(excerpt, seconds)
    addressee = addressees(messages, find_mentions(messages))
    to_party = (addressee != NOBODY) & np.isin(addressee, messages.speaker[party])
    private, local = (messages.extra["reach"] == reach for reach in (PRIVATE, LOCAL))
    names_event = share_said(messages, query.name)
    names_party = to_party & ~private
    for player in query.players:
        names_party |= share_said(messages, player) == 1

    later = seconds[None, :] - seconds[:, None]
    same_speaker = messages.speaker[:, None] == messages.speaker
    by_name = addressee[:, None] == messages.speaker
    heard = _same_room(messages, radius, by_name)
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
        "near": distance <= radius,
        "out_of_earshot": local & (distance > 2 * radius),
        # A whisper to or from an outsider is another matter, unless it is the call itself.
        "private": private & ~(party & to_party) & (np.maximum(caller, answers_call) < 0.25),
        "earlier": np.log1p(np.maximum(-seconds, 0) / 120),
        "later": np.log1p(np.maximum(seconds, 0) / 60),
        "names_event": names_event,
        "names_party": names_party,
        "calls": calls,
        "caller": caller,
        "answers_call": answers_call,
        "among_party": ~party * (links @ party),
        "with_companions": party * ((links * ~same_speaker) @ party),
        "among_names": links @ names_event,
        # What cannot be known must not count against a message.
        "no_name": np.full(len(messages), not (names_event >= 0.5).any()),
        "no_place": np.isnan(distance),
        "no_party": np.full(len(messages), not query.players),
        "constant": np.ones(len(messages)),
    }
    return {name: value.astype(float) for name, value in values.items()}


def _party(excerpt: Excerpt, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Which messages are the party's, how far each is from the event, and how far counts as near.

    A query without players takes those who spoke there and then, and one without a place takes theirs.
    """
    query, messages, radius = excerpt.query, excerpt.messages, excerpt.radius
    then = (abs(seconds) <= _PRESENT_SECONDS) & ~np.isnan(messages.x)
    if not query.players:
        distance = distances(messages, query.place)
        return np.isin(messages.speaker, messages.speaker[then & (distance <= radius)]), distance, radius
    party = is_player(messages, query.players)
    there = messages[np.flatnonzero(party & then)]
    if not len(there):
        return party, distances(messages, query.place), radius
    place = query.place or (float(np.median(there.x)), float(np.median(there.y)))
    # Worlds differ in scale, so the party's own spread widens the radius.
    return party, distances(messages, place), max(radius, 2 * float(np.median(distances(there, place))))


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


def share_said(messages: Messages, name: str) -> np.ndarray:
    """The share of a name's words that each message holds, in the singular or the plural."""
    parts = name_words(re.sub(r"[_:]", " ", name), chat)
    parts = [part for part in parts if part not in ("the", "of", "a")] or parts
    words = messages.words[TOKENISER]
    row = np.repeat(np.arange(len(messages)), words.lengths)
    share = np.zeros(len(messages))
    ids = word_ids(words.vocabulary)
    for part in parts:
        forms = np.array([ids.get(form, -1) for form in (part, f"{part}s", f"{part}es")])
        share[row[(words.flat == forms[:, None]).any(axis=0)]] += 1
    return share / max(len(parts), 1)


def at_the_moment(excerpt: Excerpt, clues: Mapping[str, np.ndarray]) -> np.ndarray:
    """What each side of a clash, or a lone player, said as it happened, and how others reacted."""
    query, party = excerpt.query, clues["participant"] > 0
    if len(query.players) != 1 and not _is_clash(query, clues):
        return np.zeros(len(party), bool)
    by_party = party & _within(excerpt, _WIDER if len(query.players) > 1 else _MOMENT)
    return (by_party | _reactions(excerpt, clues)) & _audible(excerpt, clues)


def about_the_event(excerpt: Excerpt, clues: Mapping[str, np.ndarray], chosen: np.ndarray) -> np.ndarray:
    """The chosen lines from the first run of talk with a sign of the event in it. Without any sign, none."""
    messages, party = excerpt.messages, clues["participant"] > 0
    seconds = (messages.time - excerpt.query.time) / MICROSECONDS
    near = party & chosen & _within(excerpt, _WIDER)
    previous = Precedents(messages.speaker, messages.world).before(messages.speaker, np.arange(len(party)))
    speaks_up = (abs(seconds) <= _AT_ONCE) & ((previous < 0) | (seconds - seconds[previous] > _SILENCE))
    signs = (_reactions(excerpt, clues) & _within(excerpt, _MOMENT)) | (party & speaks_up)
    if len(excerpt.query.players) != 1 or not _is_clash(excerpt.query, clues):
        # A hunt may be called long before, but a mention of a zombie foretells nobody's death.
        signs |= (clues["names_event"] >= 0.5) | (clues["language"] > _STRONG_LANGUAGE)
        signs |= near & (_within(excerpt, _MOMENT) | (len(np.unique(messages.speaker[near])) > 1))
    lines = np.flatnonzero(chosen)
    run = np.cumsum(np.diff(seconds[lines], prepend=-np.inf) > _BREAK)
    return lines[run >= run[signs[lines]].min(initial=len(lines) + 1)]


def _is_clash(query: Query, clues: Mapping[str, np.ndarray]) -> bool:
    kind = query.type.casefold()
    # A kill by two players whom nobody called to it may well be that of one by the other.
    duel = kind == "kill" and len(query.players) == 2 and not (clues["calls"] > 0.25).any()
    return duel or query.opposed or kind in _CLASHES


def _reactions(excerpt: Excerpt, clues: Mapping[str, np.ndarray]) -> np.ndarray:
    """A word of alarm or the event's name: by or about a participant around then, or by anyone right after."""
    words = excerpt.messages.words[TOKENISER]
    spelling = words.vocabulary.words
    alarmed = np.array([spelling[word] in _REACTIONS for word in words.flat.tolist()], bool)
    reacts = np.bincount(np.repeat(np.arange(len(words)), words.lengths), alarmed, len(words)) > 0
    reacts |= (clues["names_event"] >= 0.5) | (share_said(excerpt.messages, excerpt.query.type) == 1)
    involved = (clues["participant"] + clues["names_party"] > 0) & _within(excerpt, _WIDER)
    few = len(np.unique(excerpt.messages.speaker[_within(excerpt, _WIDER)])) <= _FEW
    return reacts & (involved | (_within(excerpt, (0, _AT_ONCE)) & (few | (clues["near"] > 0))))


def _audible(excerpt: Excerpt, clues: Mapping[str, np.ndarray]) -> np.ndarray:
    elsewhere = (clues["out_of_earshot"] > 0) & (clues["participant"] == 0)
    return (clues["private"] == 0) & ~elsewhere & ~excerpt.messages.extra["notice"]


def _within(excerpt: Excerpt, window: tuple[int, int]) -> np.ndarray:
    seconds = (excerpt.messages.time - excerpt.query.time) / MICROSECONDS
    return (-window[0] <= seconds) & (seconds <= window[1])


def tell(
    excerpt: Excerpt, language: Language | None = None, min_score: float | None = None, explain: bool = True
) -> pa.Table:
    """The story's messages in order, each with its `score`, from 0 to 1, and if `explain` its `reason`.

    It is empty if nobody spoke of the event. With `min_score`, it is simply all that scores as much.
    """
    clues, scores, chosen = {}, np.zeros(0), np.zeros(0, np.int64)
    if len(excerpt.rows):
        clues = find_clues(excerpt, language)
        clues["moment"] = at_the_moment(excerpt, clues)
        scores = np.maximum(weigh(clues, json.loads(WEIGHTS.read_bytes())), MIN_SCORE * clues["moment"])
        if min_score is None:
            chosen = about_the_event(excerpt, clues, scores >= MIN_SCORE)
        else:
            chosen = np.flatnonzero(scores >= min_score)
    story = excerpt.table.take(chosen).append_column("score", pa.array(scores[chosen].round(6)))
    if not explain:
        return story
    reasons = []
    for at in chosen:
        clue = {name: value[at] for name, value in clues.items()}
        telling = language.telling(excerpt.rows[at]) if language and clue["language"] > 0.8 else []
        reasons.append(_reason(clue, telling, known_party=bool(excerpt.query.players)))
    return story.append_column("reason", pa.array(reasons, pa.string()))


def weigh(clues: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    return probability_of(sum(weight * clues[name] for name, weight in weights.items()))


def _reason(clue: Mapping[str, float], telling: list[str], known_party: bool) -> str:
    holds = {
        "participant" if known_party else "was there": clue["participant"],
        "as it happened": clue["moment"],
        "nearby": clue["near"],
        "names the event": clue["names_event"] >= 0.5,
        "names a participant": clue["names_party"],
        f"activity's language ({', '.join(telling)})": telling,
        "the party replies": clue["calls"] > 0.25,
        "the caller": clue["caller"] > 0.25 >= clue["calls"] and not clue["participant"],
        "replies to a call": clue["answers_call"] > 0.25,
        "in talk with the party": max(clue["calls"], clue["answers_call"]) <= 0.25
        and clue["among_party"] + clue["with_companions"] > 0.25,
    }
    return "; ".join(reason for reason, held in holds.items() if held) or "near in time"
