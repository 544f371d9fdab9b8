"""Detection and forensics: verdicts, ROC curves, sweeps, telling words and top hits."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from markupsafe import Markup

from worldchat.detection import summaries
from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.history.logbook import Logbook
from worldchat.history.periods import Period
from worldchat.report.privacy import Privacy, shown
from worldchat.results.parts import grid_name
from worldchat.results.tables import Row, grouped
from worldchat.times import to_microseconds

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
    led, rows = (
        [one["headline"][lead] for one in judged],
        [r for one in judged for r in one["headline"].values()],
    )
    return {
        "task": Markup(task),
        "kinds": sweep.kinds,
        "lead": lead,
        "activities": activities,
        "judged": judged,
        "verdicts": grouped(led, "verdict"),
        "words_verdicts": grouped([row for row in led if row.get("words_verdict")], "words_verdict"),
        "given": sorted({row["verdict"] for row in rows if sweep.kinds[row["model"]] != "volume"}),
        "published": _published(task),
        "parties": summaries.PARTIES,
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
        self._details = {
            name: grouped(self._read(f"{task}_{name}"), "activity", "model", "grid")
            for name in ("roc", "words", "hits", "hit_messages", "alarms")
        }

    def result(self, name: str, model: str, grid: Setting | None = None, most_hits: int | None = None) -> Row:
        """One activity on one grid, by default its headline, with the hits of `model`."""
        book, privacy, rows = self._book, self._privacy, self.rows[name]
        starred = next((row["grid"] for row in rows if row["headline"]), None)
        grid = grid or starred
        headline = {row["model"]: row for row in rows if row["grid"] == grid and row["auc"] is not None}
        headline = headline if model in headline else {}

        def detail(table: str, model: str) -> list[Row]:
            return self._details[table].get((name, model, grid), [])

        activity = next((activity for activity in book.settings.activities if activity.name == name), None)
        like_theirs = activity and activity.type == "kill" and not activity.names and activity.min_party
        sweep = [
            {"grid": setting, "key": self.key(setting), "models": models}
            | {"published": _published(self._task).get(setting, {}).get(like_theirs)}
            for setting, models in list(grouped(rows, "grid").items())[:_MOST_SETTINGS]
        ]
        words = {m: shown(detail("words", m), "word", privacy) for m in self.kinds}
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
            "curves": {m: _curve(detail("roc", m)) for m in headline},
            "alarms": {m: detail("alarms", m) for m in self.kinds if detail("alarms", m)},
            "words": {
                m: sorted(words[m], key=lambda row: -row["weight"])[:_WORDS] for m in words if words[m]
            },
            "hits": self._hits(detail("hits", model)[:most_hits], detail("hit_messages", model)),
        }

    def key(self, grid: Setting) -> str:
        return grid_name(self._task, grid[1], grid[0])

    def _read(self, table: str) -> list[Row]:
        return [
            row | {"grid": (row.get("square"), row["span_s"]), "verdict": row.get("verdict") or ""}
            for row in self._book.results.rows(table)
        ]

    def _hits(self, hits: list[Row], lines: list[Row]) -> list[Row]:
        if not hits:
            return []
        said = grouped(lines, "rank")
        # From the evaluation, since the table of hits does not say which words form a pair.
        first, happenings = hits[0], self._book.happenings
        evaluation = self._book.results.evaluation_rows(self.key(first["grid"]))
        [judged] = grouped(evaluation, "activity", "model")[first["activity"], first["model"]]
        for hit, terms in zip(hits, judged["hits"], strict=False):
            start, end = (to_microseconds(hit[edge]) for edge in ("start", "end"))
            logged = self._logged(hit, period := replace(self._book.whole, start=start, end=end))
            hit |= {"period": period, "words": terms["words"], "said": said.get(hit["rank"], [])}
            hit |= {"logged": happenings.describe(logged[:_EVENTS_OF_A_HIT]), "all_logged": len(logged)}
        return hits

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


def _published(task: str) -> dict[Setting, dict[Any, float]]:
    """The paper's AUC under each setting and least party."""
    forensics: dict[Any, Any] = {(None, span): aucs for span, aucs in summaries.FORENSICS_AUC.items()}
    table = summaries.DETECTION_AUC if task == "detection" else forensics
    return {setting: dict(zip(summaries.PARTIES, table[setting], strict=True)) for setting in table}


def _curve(points: list[Row]) -> Markup:
    """In a square of side 100, with y downward."""
    return Markup(" ".join(["0,100", *(f"{100 * p['fpr']:.1f},{100 - 100 * p['tpr']:.1f}" for p in points)]))
