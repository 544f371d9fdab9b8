"""A run's results, opened so that a story needs only the rows around its event."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from worldchat.config.tasks import Conversations
from worldchat.corpus.encoding import MESSAGE_COLUMNS, encode_messages
from worldchat.corpus.messages import Messages
from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.detection.trial import trained_models
from worldchat.errors import WorldchatError
from worldchat.logs.names import other_names
from worldchat.results.folder import Results
from worldchat.results.parquet import read_parts, take_rows
from worldchat.stories.excerpt import Excerpt, Languages, excerpts, is_player
from worldchat.stories.query import Query, with_both_sides
from worldchat.stories.sources import story_grids

if TYPE_CHECKING:
    from worldchat.config.settings import Settings


@dataclass(frozen=True)
class Archive:
    chat: Path
    events: Path
    messages: Messages
    languages: Languages
    conversations: Conversations

    def around(self, queries: Sequence[Query]) -> Iterator[Excerpt]:
        queries = with_both_sides(queries, self.events)
        messages = replace(self.messages, other_names=other_names(self.chat.parent))
        return excerpts(queries, messages, partial(take_rows, self.chat), self.conversations)

    def world_of(self, query: Query) -> str:
        """The one world where the query's players were talking then, or failing that where anyone was."""
        then = self.messages[self.messages.between(query.time - query.before, query.time + query.after + 1)]
        own = is_player(then, query.players)
        worlds = [then.worlds[world] for world in np.unique(then.world[own] if own.any() else then.world)]
        if len(worlds) > 1:
            some = ", ".join(map(repr, worlds[:5]))
            raise WorldchatError(f"{len(worlds)} worlds were talking then. Choose with --world: {some}.")
        return worlds[0] if worlds else ""


def open_archive(settings: "Settings") -> Archive:
    """Makes do with what there is: only the normalised logs are needed."""
    results, models = Results.at(settings.results), []
    results.check(results.chat, results.events)
    # After `ingest` alone, the arrays of earlier logs may still lie there.
    if results.is_current(results.message_arrays):
        trained = trained_models(results, story_grids(settings), by_preference(specs_of(settings)))
        models = [model for model in trained if results.is_current(results.words(model.spec["tokeniser"]))]
        words = {results.words(model.spec["tokeniser"]) for model in models}
        messages = Messages.load(results.message_arrays, sorted(words))
    else:
        messages = encode_messages(read_parts(results.chat, MESSAGE_COLUMNS))
    languages = Languages(models, settings.logged_activities, messages)
    return Archive(results.chat, results.events, messages, languages, settings.conversations)
