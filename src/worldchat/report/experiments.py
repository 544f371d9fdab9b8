"""Detection and forensics: verdicts, ROC curves, sweeps, telling words and top hits."""

from dataclasses import replace
from itertools import islice

import numpy as np
from markupsafe import Markup

from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.detection.summaries import PARTIES, PUBLISHED_AUC, ROC_RATES
from worldchat.history.logbook import Logbook
from worldchat.history.periods import Period
from worldchat.report.privacy import Privacy
from worldchat.results.parts import grid_name
from worldchat.results.tables import Row, grouped

Setting = tuple[float | None, float]
"""A grid's square and its span in seconds."""

_MOST_ACTIVITIES = 12
_MOST_MODELS = 8
_MOST_SETTINGS = 40
_WORDS = 24
# Shared among the activities, since hits are most of the page's bytes.
_MOST_HITS = 60
_EVENTS_OF_A_HIT = 3


def experiments(book: Logbook, privacy: Privacy, task: str) -> Row:
    sweep = Sweep(book, task, privacy, _MOST_MODELS)
    lead, names = next(iter(sweep.kinds)), list(sweep.rows)[:_MOST_ACTIVITIES]
    activities = [sweep.result(name, lead, most_hits=_MOST_HITS // len(names)) for name in names]
    judged = [activity for activity in activities if activity["headline"]]
    rows = [row for activity in judged for row in activity["headline"].values()]
    led = [row for row in rows if row["model"] == lead]
    return {
        "task": Markup(task),
        "kinds": sweep.kinds,
        "lead": lead,
        "activities": activities,
        "judged": judged,
        "verdicts": grouped(led, "verdict"),
        "words_verdicts": grouped([row for row in led if row.get("words_verdict")], "words_verdict"),
        "given": sorted({row["verdict"] for row in rows if sweep.kinds[row["model"]] != "volume"}),
        "published": PUBLISHED_AUC[task],
        "parties": PARTIES,
        "unshown": len(sweep.rows) > _MOST_ACTIVITIES or len(book.settings.models) > _MOST_MODELS,
    }


class Sweep:
    """A task's tables. They say which models and activities there are, since the config may have moved on."""

    def __init__(self, book: Logbook, task: str, privacy: Privacy | None, most: int | None = None) -> None:
        self._book, self._task, self._privacy = book, task, privacy
        by_model = grouped(self._read(task), "model")
        # The first model speaks for the run. It is fixed beforehand, never picked by its result on the test side.
        specs = specs_of(book.settings)
        kinds = {spec["name"]: spec["kind"] for spec in by_preference(specs) + specs}
        ordered = {name: kinds.get(name, name) for name in [*kinds, *by_model] if name in by_model}
        self.kinds = dict(islice(ordered.items(), most))
        self.rows = grouped([row for name in self.kinds for row in by_model[name]], "activity")
        self._said = grouped(self._read(f"{task}_hit_messages"), "activity", "model", "grid", "rank")

    def result(self, name: str, model: str, grid: Setting | None = None, most_hits: int | None = None) -> Row:
        """One activity on one grid, by default its headline, with the hits of `model`."""
        book, privacy, rows = self._book, self._privacy, self.rows[name]
        starred = next((row["grid"] for row in rows if row["headline"]), None)
        grid = grid or starred
        headline = {row["model"]: row for row in rows if row["grid"] == grid and row["auc"] is not None}
        headline = headline if model in headline else {}

        evaluation = book.results.evaluation_rows(self.key(grid)) if grid and headline else []
        details = {row["model"]: row for row in evaluation if row["activity"] == name}
        details = {m: details[m] for m in headline if m in details}
        activity = next((activity for activity in book.settings.activities if activity.name == name), None)
        like_theirs = activity and activity.type == "kill" and not activity.names and activity.min_party
        party = PARTIES.index(like_theirs) if like_theirs in PARTIES else None
        theirs = {at: aucs[party] for at, aucs in PUBLISHED_AUC[self._task].items() if party is not None}
        sweep = [
            {"grid": setting, "key": self.key(setting), "models": models, "published": theirs.get(setting)}
            for setting, models in islice(grouped(rows, "grid").items(), _MOST_SETTINGS)
        ]
        weighted = {m: sorted(one["words"], key=lambda pair: -pair[1]) for m, one in details.items()}
        words = {m: [w for w, _ in weighted[m] if not privacy or privacy.allows(w)] for m in weighted}
        hits = details[model]["hits"][:most_hits] if model in details else []
        setting = {"activity": name, "model": model, "grid": grid}
        return {
            "name": name,
            "by_world": book.settings.split.by == "world",
            "activity": activity,
            "grid": grid,
            "starred": starred,
            "headline": headline,
            "volume": next((headline[m]["auc"] for m in headline if self.kinds[m] == "volume"), None),
            "sweep": sweep,
            "has_published": any(line["published"] for line in sweep),
            "notes": list(dict.fromkeys(row["note"] for row in rows if row["note"])),
            "curves": {m: _curve(one["roc"]) for m, one in details.items()},
            "alarms": {m: one["alarms"] for m, one in details.items() if one["alarms"]},
            "words": {m: telling[:_WORDS] for m, telling in words.items() if telling},
            "hits": [self._hit(setting | {"rank": rank} | hit) for rank, hit in enumerate(hits, 1)],
        }

    def key(self, grid: Setting) -> str:
        return grid_name(self._task, grid[1], grid[0])

    def _read(self, table: str) -> list[Row]:
        return [
            row | {"grid": (row.get("square"), row["span_s"]), "verdict": row.get("verdict") or ""}
            for row in self._book.results.rows(table)
        ]

    def _hit(self, hit: Row) -> Row:
        hit = {"x": None, "player": None, "square": hit["grid"][0]} | hit
        logged = self._logged(hit, period := replace(self._book.whole, start=hit["start"], end=hit["end"]))
        said = self._said.get((hit["activity"], hit["model"], hit["grid"], hit["rank"]), [])
        described = self._book.happenings.describe(logged[:_EVENTS_OF_A_HIT])
        return hit | {"period": period, "said": said, "logged": described, "all_logged": len(logged)}

    def _logged(self, hit: Row, period: Period) -> list[int]:
        """The events of the hit's time, world and square: its player's first, then its activity's, then by size."""
        book, happenings = self._book, self._book.happenings
        if (hit["world"] or "") not in book.worlds or hit["player"] not in (None, "", *book.players):
            return []
        rows = happenings.within(period, hit["world"] or "")
        events = happenings.all[rows]
        kept = happenings.is_event[rows]
        for axis in "xy" if hit["square"] else "":
            offset = getattr(events, axis).astype(float) - hit[axis]
            kept &= (offset >= 0) & (offset < hit["square"])
        activities = [one for one in self._book.settings.logged_activities if one["name"] == hit["activity"]]
        wanted = np.isin(events.row, [row for one in activities for row in events.of(one).row])
        theirs = np.isin(rows, happenings.within(period, player=hit["player"]) if hit["player"] else [])
        order = np.lexsort((-happenings.score[rows], happenings.routine[rows], ~wanted, ~theirs))
        return list(rows[order[kept[order]]].tolist())


def _curve(found: list[float]) -> Markup:
    """In a square of side 100, with y downward."""
    points = zip([0, *ROC_RATES], [0, *found], strict=True)
    return Markup(" ".join(f"{100 * x:.1f},{100 - 100 * y:.1f}" for x, y in points))
