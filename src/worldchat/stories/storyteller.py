"""What telling a story takes: the rows around its event, its activity's language, and what chance would give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.tasks import Conversations
from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.detection.trial import trained_models
from worldchat.errors import WorldchatError
from worldchat.logs.names import other_names
from worldchat.measures.chance import chance_threshold
from worldchat.results.parquet import read_parquet, take_rows
from worldchat.results.parts import story_grids
from worldchat.stories.evidence import BY_CHANCE, CLASHES, LEAST_EVIDENCE, MOVES, evidence, move
from worldchat.stories.excerpt import Excerpt, Languages, excerpts, is_player
from worldchat.stories.query import Query, queries_of, with_both_sides
from worldchat.stories.story import tell

if TYPE_CHECKING:
    from worldchat.history.logbook import Logbook


@dataclass(frozen=True)
class Storyteller:
    chat: Path
    events: Path
    messages: Messages
    languages: Languages
    conversations: Conversations
    _thresholds: dict[str | Query, float] = field(default_factory=dict)

    @classmethod
    def of(cls, book: "Logbook") -> "Storyteller":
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

    def tell(self, excerpt: Excerpt, min_score: float | None = None) -> pa.Table:
        """Its story, which is empty unless it stands out from those of moved events."""
        # Most events of a small server have too little to be worth moving the others for.
        needed = min_score is None and evidence(excerpt).sum() > LEAST_EVIDENCE
        least = self.threshold(excerpt.query) if needed else LEAST_EVIDENCE
        return tell(excerpt, self.languages.of(excerpt.query), least, min_score)

    def threshold(self, query: Query) -> float:
        """The evidence that a story must exceed: from moving the events of its type, or else the query itself."""
        types, kind = pc.utf8_lower(self._happened["type"]), query.type.lower()
        alike = np.flatnonzero(pc.equal(types, kind))
        if (key := kind if len(alike) else query) not in self._thresholds:
            sample = queries_of(take_rows(self.events, alike[:: len(alike) // MOVES + 1]))
            busy = self._happened.filter(pc.is_in(types, pa.array([kind, "kill", *CLASHES])))
            moved = move(with_both_sides(sample, self.events) or [query], self.messages, busy)
            by_chance = [evidence(excerpt).sum() for excerpt in self.around(moved)]
            self._thresholds[key] = max(LEAST_EVIDENCE, chance_threshold(by_chance, BY_CHANCE))
        return self._thresholds[key]

    @cached_property
    def _happened(self) -> pa.Table:
        return read_parquet(self.events, ["time", "world", "type"])

    def world_of(self, query: Query) -> str:
        """The one world where the query's players were talking then, or failing that where anyone was."""
        then = self.messages[self.messages.between(query.time - query.before, query.time + query.after + 1)]
        own = is_player(then, query.players)
        worlds = [then.worlds[world] for world in np.unique(then.world[own] if own.any() else then.world)]
        if len(worlds) > 1:
            some = ", ".join(map(repr, worlds[:5]))
            raise WorldchatError(f"{len(worlds)} worlds were talking then. Choose with --world: {some}.")
        return worlds[0] if worlds else ""
