"""What telling a story takes: the rows around its event, and its activity's language."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from worldchat.config.tasks import Conversations
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.detection.trial import trained_models
from worldchat.errors import WorldchatError
from worldchat.history.logbook import Logbook
from worldchat.logs.names import other_names
from worldchat.results.parquet import take_rows
from worldchat.results.parts import story_grids
from worldchat.stories.excerpt import Excerpt, Languages, excerpts, is_player
from worldchat.stories.query import Query, with_both_sides


@dataclass(frozen=True)
class Storyteller:
    chat: Path
    events: Path
    messages: Messages
    languages: Languages
    conversations: Conversations

    @classmethod
    def of(cls, book: Logbook) -> "Storyteller":
        """Makes do with the models that there are."""
        results, settings, models = book.results, book.settings, []
        if results.is_current(results.message_arrays):
            trained = trained_models(results, story_grids(settings), by_preference(specs_of(settings)))
            models = [one for one in trained if results.is_current(results.words(one.spec["tokeniser"]))]
        words = {name: Words.load(results.words(name)) for name in {one.spec["tokeniser"] for one in models}}
        messages = replace(book.messages, words=words)
        languages = Languages(models, settings.logged_activities, messages)
        return cls(results.chat, results.events, messages, languages, settings.conversations)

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
