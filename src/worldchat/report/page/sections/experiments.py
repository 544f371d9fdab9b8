"""Detection and forensics: verdicts, ROC curves, sweeps, telling words and top hits."""

from dataclasses import replace
from itertools import islice

import numpy as np
from markupsafe import Markup

from worldchat.corpus.grid_names import grid_name
from worldchat.detection import summaries
from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.history.periods import Period
from worldchat.report.page.run import Row, Run, grouped
from worldchat.results.documents import read_document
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


def experiments(run: Run, task: str) -> Row:
    sweep = Sweep(run, task, _MOST_MODELS)
    lead, names = next(iter(sweep.kinds)), list(sweep.rows)[:_MOST_ACTIVITIES]
    activities = [sweep.result(name, lead, most_hits=_MOST_HITS // len(names)) for name in names]
    judged = [activity for activity in activities if activity["headline"]]
    compared = [
        row for own in judged for name, row in own["headline"].items() if sweep.kinds[name] != "volume"
    ]
    return {
        "task": Markup(task),
        "kinds": sweep.kinds,
        "lead": lead,
        "activities": activities,
        "judged": judged,
        "verdicts": grouped([activity["headline"][lead] for activity in judged], "verdict"),
        "words_verdicts": grouped(
            [row for own in judged if (row := own["headline"][lead]).get("words_verdict")], "words_verdict"
        ),
        "given": sorted({row["verdict"] for row in compared}),
        "published": _published(task),
        "parties": summaries.PARTIES,
        "unshown": len(sweep.rows) > _MOST_ACTIVITIES or len(run.settings.models) > _MOST_MODELS,
    }


class Sweep:
    """A task's tables. They say which models and activities there are, since the config may have moved on."""

    def __init__(self, run: Run, task: str, most_models: int | None = None) -> None:
        self._run, self._task = run, task
        by_model = grouped(self._read(task), "model")
        # The first model speaks for the run. It is fixed beforehand, never picked by its result on the test side.
        specs = specs_of(run.settings)
        kinds = {spec["name"]: spec["kind"] for spec in by_preference(specs) + specs}
        ordered = {name: kinds.get(name, name) for name in [*kinds, *by_model] if name in by_model}
        self.kinds = dict(islice(ordered.items(), most_models))
        self.rows = grouped([row for name in self.kinds for row in by_model[name]], "activity")
        self._details = {
            name: grouped(self._read(f"{task}_{name}"), "activity", "model", "grid")
            for name in ("roc", "words", "hits", "hit_messages", "alarms")
        }

    def result(self, name: str, model: str, grid: Setting | None = None, most_hits: int | None = None) -> Row:
        """One activity on one grid, by default its headline, with the hits of `model`."""
        run, rows = self._run, self.rows[name]
        starred = next((row["grid"] for row in rows if row["headline"]), None)
        grid = grid or starred
        headline = {row["model"]: row for row in rows if row["grid"] == grid and row["auc"] is not None}
        headline = headline if model in headline else {}

        def detail(table: str, model: str) -> list[Row]:
            return self._details[table].get((name, model, grid), [])

        activity = next((activity for activity in run.settings.activities if activity.name == name), None)
        theirs = {}
        if (
            activity
            and activity.type == "kill"
            and not activity.names
            and activity.min_party in summaries.PARTIES
        ):
            column = summaries.PARTIES.index(activity.min_party)
            theirs = {setting: aucs[column] for setting, aucs in _published(self._task).items()}
        sweep = [
            {"grid": setting, "key": self.key(setting), "models": own, "published": theirs.get(setting)}
            for setting, own in list(grouped(rows, "grid").items())[:_MOST_SETTINGS]
        ]
        words = {
            own: sorted(run.shown(detail("words", own), "word"), key=lambda row: -row["weight"])[:_WORDS]
            for own in self.kinds
        }
        return {
            "name": name,
            "by_world": run.settings.split.by == "world",
            "activity": activity,
            "grid": grid,
            "starred": starred,
            "headline": headline,
            "volume": next(
                (row["auc"] for own, row in headline.items() if self.kinds[own] == "volume"), None
            ),
            "sweep": sweep,
            "has_published": any(line["published"] for line in sweep),
            "notes": list(dict.fromkeys(row["note"] for row in rows if row["note"])),
            "curves": {own: _curve(detail("roc", own)) for own in headline},
            "alarms": {own: detail("alarms", own) for own in self.kinds if detail("alarms", own)},
            "words": {own: found for own, found in words.items() if found},
            "hits": self._hits(
                detail("hits", model)[:most_hits], grouped(detail("hit_messages", model), "rank")
            ),
        }

    def key(self, grid: Setting) -> str:
        return grid_name(self._task, grid[1], grid[0])

    def _read(self, table: str) -> list[Row]:
        return [
            row | {"grid": (row.get("square"), row["span_s"]), "verdict": row.get("verdict") or ""}
            for row in self._run.book.rows(table)
        ]

    def _hits(self, hits: list[Row], said: dict[int, list[Row]]) -> list[Row]:
        if not hits:
            return []
        # From the evaluation, since the table of hits does not say which words form a pair.
        first, happenings = hits[0], self._run.history.happenings
        evaluation = read_document(self._run.results.evaluation(self.key(first["grid"])))
        [judged] = grouped(evaluation["rows"], "activity", "model")[first["activity"], first["model"]]
        periods = [
            replace(
                self._run.book.whole, start=to_microseconds(hit["start"]), end=to_microseconds(hit["end"])
            )
            for hit in hits
        ]
        logged = [self._logged(hit, period) for hit, period in zip(hits, periods, strict=True)]
        described = iter(happenings.describe([at for own in logged for at in own[:_EVENTS_OF_A_HIT]]))
        return [
            hit
            | {"period": period, "words": terms["words"], "said": said.get(hit["rank"], [])}
            | {"logged": list(islice(described, min(len(own), _EVENTS_OF_A_HIT))), "all_logged": len(own)}
            for hit, period, own, terms in zip(hits, periods, logged, judged["hits"], strict=False)
        ]

    def _logged(self, hit: Row, period: Period) -> list[int]:
        """The events of the hit's time, world and square: its player's first, then its activity's, then by size."""
        book, happenings = self._run.book, self._run.history.happenings
        if (hit["world"] or "") not in book.worlds or (
            hit["player"] and hit["player"] not in book.player_numbers
        ):
            return []
        rows = happenings.within(period, hit["world"] or "")
        events = happenings.all[rows]
        kept = happenings.is_event[rows]
        for axis in "xy" if hit["square"] else "":
            offset = getattr(events, axis).astype(float) - hit[axis]
            kept &= (offset >= 0) & (offset < hit["square"])
        activities = [one for one in self._run.settings.logged_activities if one["name"] == hit["activity"]]
        wanted = np.isin(events.row, [row for one in activities for row in events.of(one).row])
        own = np.isin(rows, happenings.within(period, player=hit["player"]) if hit["player"] else [])
        order = np.lexsort((-happenings.score[rows], happenings.routine[rows], ~wanted, ~own))
        return list(rows[order[kept[order]]].tolist())


def _published(task: str) -> dict[Setting, tuple[float, ...]]:
    if task == "detection":
        return {(square, span): aucs for (square, span), aucs in summaries.DETECTION_AUC.items()}
    return {(None, span): aucs for span, aucs in summaries.FORENSICS_AUC.items()}


def _curve(points: list[Row]) -> Markup:
    """In a square of side 100, with y downward."""
    return Markup(" ".join(["0,100", *(f"{100 * p['fpr']:.1f},{100 - 100 * p['tpr']:.1f}" for p in points)]))
