"""One player's record, for an appeal or for their own request: one page, or one table."""

import io
from dataclasses import replace

import numpy as np
import pyarrow as pa

from worldchat.history.flagged import Item, flagged_items
from worldchat.history.logbook import Logbook
from worldchat.history.overview import is_public
from worldchat.history.periods import Period
from worldchat.history.ranking import SAME_EPISODE, SANCTIONS
from worldchat.logs.redaction import mask_contacts
from worldchat.logs.schema import TIME
from worldchat.report.prose import sentence
from worldchat.report.templating import environment
from worldchat.results.tables import Row, export

FORMATS = ("html", "csv")
_TEXTS = "world speaker recipient channel text flagged verdict by reason id"
_COLUMNS = pa.schema({"kind": "string", "time": TIME, "end": TIME} | dict.fromkeys(_TEXTS.split(), "string"))
_CONTEXT = 4
_LONGEST_TEXT = 1 << 20


class Record:
    """It may be handed to the player, so it holds nothing that others said in private, and no contact details."""

    def __init__(self, book: Logbook, player: str, period: Period | None = None) -> None:
        self._book, self.player, self.period, happenings = book, player, period, book.happenings
        # All of it includes the stray stamps.
        period = period or book.period(-(2**62), 2**62)
        self.names = [other for other, name in book.other_names.items() if name == player]
        sessions = reversed(book.people.sessions(player))
        self.sessions = [one for one in sessions if one.end > period.start and one.start < period.end]
        self.lines = self._masked(book.search(period, player=player))
        rows = happenings.listed(period, player=player)
        events = happenings.describe(rows[happenings.is_event[rows]])
        events = [replace(one, name=mask_contacts(one.name), why=mask_contacts(one.why)) for one in events]
        self.sanctions = [one for one in events if one.type.casefold() in SANCTIONS]
        self.events = [one for one in events if one.type.casefold() not in SANCTIONS]
        items = sorted(flagged_items(book, period, player, verdicts=("yes", None)), key=lambda one: one.start)
        row_of = {line["id"]: line["row"] for line in self.lines}
        self.flagged = [(item, self._context(item, row_of)) for item in items]
        self.flags = {line["id"]: line for item in items for line in reversed(item.flags)}

    def _masked(self, rows: np.ndarray) -> list[Row]:
        lines = (line | {"text": mask_contacts(line["text"])} for line in self._book.lines(rows))
        return [one for one in lines if is_public(one) or self.player in (one["speaker"], one["recipient"])]

    def _context(self, item: Item, row_of: dict[str, int]) -> list[Row]:
        period = self._book.period(item.start - SAME_EPISODE, item.end + SAME_EPISODE - 1)
        then = self._book.search(period, world=item.world or "")
        own = np.searchsorted(then, [row_of[line["id"]] for line in item.lines if line["id"] in row_of])
        near = (own[:, None] + np.arange(-_CONTEXT, _CONTEXT + 1)).ravel()
        return self._masked(then[near[(near >= 0) & (near < len(then))]])

    def file(self, kind: str) -> bytes:
        if kind == "csv":
            next(export(file := io.BytesIO(), [self._table()], self._book.settings.simulated))
            return file.getvalue()
        template = environment(self._book, _LONGEST_TEXT).get_template("record.html")
        return template.render(vars(self)).encode("utf-8", "replace")

    def _table(self) -> pa.Table:
        rows = [{"kind": "session", "time": one.start, "end": one.end - 1} for one in self.sessions]
        for one in self.sanctions + self.events:
            text = "".join(piece.text for piece in sentence(one, with_run=False))
            rows.append({"kind": one.type, "time": one.start, "world": one.world or None, "text": text})
            rows[-1] |= {"by": one.by or None, "reason": one.why or None, "id": one.id}
        around = [line for _, lines in self.flagged for line in lines]
        for line in {line["row"]: line for line in around + self.lines}.values():
            flag = self.flags.get(line["id"], {})
            rows.append(line | {"kind": "line" if line["speaker"] == self.player else "context"})
            rows[-1] |= {"flagged": flag.get("activity"), "verdict": flag.get("verdict")}
        rows.sort(key=lambda row: (row["time"], row.get("row", 0)))
        names = [{"kind": "name", "text": name} for name in (self.player, *self.names)]
        return pa.Table.from_pylist(names + rows, _COLUMNS)
