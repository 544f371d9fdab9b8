"""One state of the results folder, with all that its pages need worked out ahead."""

from pathlib import Path
from typing import Any

import numpy as np
from flask import g, request

from worldchat.config.settings import Settings
from worldchat.explorer.addresses import address, changed
from worldchat.history.logbook import Logbook, Row
from worldchat.history.overview import History
from worldchat.history.periods import Period
from worldchat.logs.masking import Mask
from worldchat.logs.names import PlayerNames, other_names
from worldchat.regions.segments import in_worlds
from worldchat.report.page.run import Run
from worldchat.report.page.sections.experiments import Sweep
from worldchat.report.page.sections.world_map import world_map
from worldchat.report.page.templating import environment
from worldchat.results.documents import read_document
from worldchat.results.folder import Results
from worldchat.stories.archive import open_archive
from worldchat.stories.query import Query
from worldchat.stories.story import tell

_TEMPLATES = Path(__file__).parent / "templates"
_LONGEST_TEXT = 4000
_MOST_BARS = 70
_PLAYERS_TABLES = ("players", "companions", "player_roles", "directory", "friends", "bots")


class Site:
    def __init__(self, settings: Settings) -> None:
        results, self.archive = Results.at(settings.results), open_archive(settings)
        self.book = Logbook(results, settings, self.archive.messages)
        self.history = History(self.book)
        run = Run(self.history)
        self.names = PlayerNames(settings.input, results.chat.parent)
        self.mask = Mask.load(results) if settings.input.pseudonymise else Mask({})
        """Turns the real names in what is typed, in any letter case, into their pseudonyms."""
        others = other_names(results.chat.parent).items()
        self.other_names = {other: player for other, player in others if player in self.book.player_numbers}
        self.role_basis = read_document(results.role_basis) if results.role_basis.exists() else None
        self.sweeps = {task: Sweep(run, task) for task in ("detection", "forensics") if self.book.rows(task)}
        self.map = world_map(run) if len(self.book.table("map_segments")) else None
        self.regions = self._regions(self.map) if self.map else np.zeros(0, np.int8)
        """The region in which each message was said, or -1."""
        self.templates = environment(self.book, _LONGEST_TEXT, address=address, more=_TEMPLATES)
        self.templates.globals |= {"changed": changed, "whole": self.book.whole, "worlds": self.book.worlds}
        self.templates.globals |= {"request": request, "role_basis": self.role_basis}
        channel = self.book.query("SELECT mode(channel) FROM (SELECT channel FROM chat LIMIT 10000)")
        self.templates.globals["usual_channel"] = channel[0][0].as_py()
        self._prepare()

    def _prepare(self) -> None:
        """What is done on first use, so that no page waits for it."""
        for table in _PLAYERS_TABLES:
            self.book.table(table)
        for template in _TEMPLATES.glob("*.html"):
            self.templates.get_template(template.name)
        for shared in ("frame", "parts", "atlas", "trial"):
            self.templates.get_template(f"{shared}.html")
        self.history.overview(self.book.whole)
        for excerpt in self.archive.around([Query(int(time)) for time in self.book.messages.time[:1]]):
            tell(excerpt)
        for activity in self.book.settings.logged_activities:
            if language := self.archive.languages.of(Query(0, type=activity["type"])):
                language.of_messages(np.arange(1))

    def lacking(self, task: str) -> Row:
        """For a page to say why a task has nothing to show."""
        return {"task": task, "reason": (self.book.results.status(task) or {}).get("reason")}

    def _regions(self, drawn: Row) -> np.ndarray:
        """By the tiles that the map draws: the middle of each segment."""
        book, segments, side = self.book, self.book.table("map_segments"), drawn["about"]["square"] / 2
        x, y, region = (segments[column].to_numpy() for column in ("x", "y", "region"))
        tiles = np.rint(x / side) + 1j * np.rint(y / side)
        order = np.argsort(tiles)
        tiles, region = tiles[order], np.minimum(region[order], len(drawn["regions"]) - 1)
        regions = np.empty(len(book.messages), np.int8)
        for stretch in book.messages.stretches():
            said = book.messages[stretch]
            places = np.floor(said.x.astype(float) / side - 0.5) + 1j * np.floor(
                said.y.astype(float) / side - 0.5
            )
            at = np.searchsorted(tiles, places).clip(max=len(tiles) - 1)
            mapped = (tiles[at] == places) & in_worlds(said.world, said.worlds, book.settings.map.worlds)
            regions[stretch] = np.where(mapped, region[at], -1)
        return regions


def current() -> Site:
    site: Site = g.site
    return site


def render(template: str, **values: Any) -> str:
    return current().templates.get_template(template).render(values)


def timeline(period: Period, times: np.ndarray) -> Row:
    """Bars of how many of these sorted times fall in each part of a period."""
    edges, length = period.bars(_MOST_BARS)
    periods = [
        Period(*ends, period.timezone) for ends in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
    ]
    return {"length": length, "periods": periods, "counts": np.diff(np.searchsorted(times, edges)).tolist()}
