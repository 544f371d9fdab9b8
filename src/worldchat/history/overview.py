"""What happened in a period: the one account that the explorer, the digest and the report all give."""

from dataclasses import dataclass

import numpy as np

from worldchat.history.happenings import Happening, Happenings
from worldchat.history.logbook import Logbook, Row
from worldchat.history.people import People
from worldchat.history.periods import Period
from worldchat.history.quotes import quotes


@dataclass(frozen=True)
class Overview:
    period: Period
    messages: int
    events: int
    """The logged ones."""
    types: list[tuple[str, int]]
    top: list[tuple[Happening, list[Row]]]
    """Each with a few of its lines."""
    players: int
    present: list[Row]
    newcomers: int
    new: list[Row]
    from_the_start: bool
    """Whether the logs begin within the period, so that everyone in it is new."""
    several_worlds: bool
    earlier: Period | None
    """The nearest days before it on which something was said or logged."""
    later: Period | None


class History:
    """A logbook with its happenings ranked and its players counted, which takes a pass over the logs."""

    def __init__(self, book: Logbook) -> None:
        self.book = book
        self.happenings = Happenings(book)
        self.people = People(book, self.happenings)

    @property
    def unmade(self) -> dict[str, str]:
        """The targets that have not run yet, and what each would add to an overview."""
        adding = {"incidents": ("incidents", "incidents"), "players": ("floods", "floods and hours")}
        return {target: what for target, (table, what) in adding.items() if not self.book.has(table)}

    @property
    def last_day(self) -> Period:
        whole = self.book.whole
        return whole.days(whole.end - 1, whole.end - 1)

    def overview(
        self, period: Period, world: str = "", top: int = 10, players: int = 10, lines: int = 3, skip: int = 0
    ) -> Overview:
        within, attendance = self.happenings.within(period, world), self.people.attendance(period, world)
        notable = self.happenings.top(within, top, skip)
        return Overview(
            period,
            int(attendance.messages.sum()),
            int(self.happenings.is_event[within].sum()),
            self.happenings.counts(within),
            list(zip(notable, quotes(self.book, notable, lines), strict=True)),
            len(attendance.present),
            self.people.rows(attendance, attendance.present[:players]),
            len(attendance.new),
            self.people.rows(attendance, attendance.new[:players]),
            period.start <= int(self.people.first_seen.min(initial=period.end)),
            len(self.book.worlds) > 1,
            *self._neighbours(period),
        )

    def _neighbours(self, period: Period) -> tuple[Period | None, Period | None]:
        before, after = [], []
        for times in (self.book.messages.time, self.happenings.all.time):
            first, last = np.searchsorted(times, [period.start, period.end])
            before += times[max(first - 1, 0) : first].tolist()
            after += times[last : last + 1].tolist()
        more = max(period.whole_days - 1, 0)
        whole = self.book.whole
        more = min(more, whole.whole_days)
        return (
            period.days(max(period.shifted(max(before), -more), whole.start), max(before))
            if before
            else None,
            period.days(min(after), min(period.shifted(min(after), more), whole.end - 1)) if after else None,
        )
