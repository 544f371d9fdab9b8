"""What ties each message of an excerpt to the event: by itself, and through the messages around it."""

import re
from functools import lru_cache

import numpy as np

from worldchat.conversations.audience import EVERYONE, LOCAL, NOBODY, PRIVATE, out_of_earshot
from worldchat.conversations.names import TOKENISER, addressees, find_mentions, word_ids
from worldchat.corpus.messages import Messages
from worldchat.corpus.tokenisers import chat
from worldchat.names import name_words
from worldchat.stories.excerpt import Excerpt, distances, is_player
from worldchat.stories.language import Language
from worldchat.times import MICROSECONDS

_TURN_SECONDS = 45
_PRESENT_SECONDS = 90
_ANSWER_SECONDS = 90
# A link's weight between speakers out of earshot. Logs without channels may hold shouts.
_FAINT = 0.1
# The weight of links that it takes to outweigh knowing nothing.
_DOUBT = 0.3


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
