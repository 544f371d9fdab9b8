"""Detection and forensics: verdicts, ROC curves, sweeps, telling words and top hits."""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
from markupsafe import Markup

from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.detection.nearest import Surroundings
from worldchat.detection.summaries import PARTIES, PUBLISHED_AUC, ROC_RATES, beat_count
from worldchat.history.logbook import Logbook
from worldchat.report.privacy import Privacy
from worldchat.results.parts import grid_name
from worldchat.results.tables import Row, grouped

Setting = tuple[float | None, float]
"""A grid's square and its span in seconds."""

_MOST_ACTIVITIES = 12
_MOST_MODELS = 12
_MOST_SETTINGS = 40
_WORDS = 24
_EVENTS_OF_A_HIT = 3
# These keep a page fit to mail. A task shares so many settings among its activities, so many whole hits among the
# views that it opens with, and so many brief hits among all its other views.
_SWITCHED_SETTINGS, _WHOLE_HITS, _BRIEF_HITS = 48, 60, 250
_MOST_BRIEF, _BRIEF_LINES = 5, 5


def experiments(book: Logbook, privacy: Privacy, task: str) -> Row:
    sweep = Sweep(book, task, privacy, _MOST_MODELS)
    lead, names = next(iter(sweep.kinds)), list(sweep.rows)[:_MOST_ACTIVITIES]
    activities = [sweep.about(name) for name in names]
    for own in activities:
        grids = sorted(grouped(sweep.rows[own["name"]], "grid"), key=lambda grid: grid != own["starred"])
        own["trials"] = [sweep.trial(own["name"], grid) for grid in grids[: _SWITCHED_SETTINGS // len(names)]]
        own |= own["trials"][0]
    trials = [trial for own in activities for trial in own["trials"]]
    views = [(one, model) for one in trials for model, row in one["headline"].items() if row["beat_count"]]
    for trial, model in views:
        if model == lead and trial["headline"][lead]["headline"]:
            sweep.add_hits(trial, model, _WHOLE_HITS // len(names))
        else:
            sweep.add_hits(trial, model, min(max(_BRIEF_HITS // len(views), 1), _MOST_BRIEF), _BRIEF_LINES)
    judged = [activity for activity in activities if lead in activity["headline"]]
    rows = [row for activity in judged for row in activity["headline"].values()]
    led = [row for row in rows if row["model"] == lead]
    # An activity's name may hold a player's, and then its number stands in the address.
    keys = {
        name: name if privacy.redact(name) == name else n for n, name in enumerate([*names, *sweep.kinds])
    }
    return {
        "task": Markup(task),
        "kinds": sweep.kinds,
        "lead": lead,
        "keys": keys,
        "activities": activities,
        "judged": judged,
        "verdicts": grouped(led, "verdict"),
        "words_verdicts": grouped([row for row in led if row.get("words_verdict")], "words_verdict"),
        "given": sorted({row["verdict"] for row in rows if sweep.kinds[row["model"]] != "volume"}),
        "published": PUBLISHED_AUC[task],
        "parties": PARTIES,
        "unshown": sum(len(trial["headline"]) for trial in trials) < sweep.judged,
    }


class Sweep:
    """A task's tables. They say which models and activities there are, since the config may have moved on."""

    def __init__(self, book: Logbook, task: str, privacy: Privacy | None, most: int | None = None) -> None:
        self._book, self._task, self._privacy = book, task, privacy
        rows = self._read(task)
        by_model, self.judged = grouped(rows, "model"), sum(row["auc"] is not None for row in rows)
        # The first model speaks for the run. It is fixed beforehand, never picked by its result on the test side.
        specs = specs_of(book.settings)
        kinds = {spec["name"]: spec["kind"] for spec in by_preference(specs) + specs}
        ordered = islice(dict.fromkeys(name for name in [*kinds, *by_model] if name in by_model), most)
        self.kinds = {name: kinds.get(name, name) for name in ordered}
        for row in rows:
            row["verdict"] = row.get("verdict") or ""
            row["beat_count"] = beat_count(row) and self.kinds.get(row["model"]) != "volume"
        self.rows = grouped([row for name in self.kinds for row in by_model[name]], "activity")
        self._said = grouped(self._read(f"{task}_hit_messages"), "activity", "model", "grid", "rank")
        evaluated = book.results.evaluation_rows(*map(self.key, grouped(rows, "grid")))
        self._details = grouped([row for row in evaluated if "auc" in row], "activity", "square", "span_s")
        self._surroundings = cache(self._surroundings_of)

    def result(self, name: str, model: str, grid: Setting | None = None) -> Row:
        """One activity on one grid, by default its headline, with the hits of `model`."""
        own = self.about(name)
        trial = self.trial(name, grid or own["starred"])
        if model in trial["headline"]:
            self.add_hits(trial, model)
        return own | trial | {"trials": [trial]}

    def about(self, name: str) -> Row:
        """An activity, with its AUCs on every grid."""
        settings, rows = self._book.settings, self.rows[name]
        activity = next((activity for activity in settings.activities if activity.name == name), None)
        like_theirs = activity and activity.type == "kill" and not activity.names and activity.min_party
        party = PARTIES.index(like_theirs) if like_theirs in PARTIES else None
        theirs = {at: aucs[party] for at, aucs in PUBLISHED_AUC[self._task].items() if party is not None}
        sweep = [
            {"grid": setting, "key": self.key(setting), "models": models, "published": theirs.get(setting)}
            for setting, models in islice(grouped(rows, "grid").items(), _MOST_SETTINGS)
        ]
        overridden = {
            variant: one.model_dump(exclude_none=True, exclude={"name", "kind"}) | swept
            for one in settings.models
            for variant, swept in one.variants.items()
        }
        return {
            "name": name,
            "by_world": settings.split.by == "world",
            "activity": activity,
            "starred": next((row["grid"] for row in rows if row["headline"]), None),
            "overridden": overridden,
            "sweep": sweep,
            "has_published": any(line["published"] for line in sweep),
            "notes": list(dict.fromkeys(row["note"] for row in rows if row["note"])),
        }

    def trial(self, name: str, grid: Setting | None) -> Row:
        """Every model's figures for an activity on one grid, as yet without hits."""
        headline = {
            row["model"]: row for row in self.rows[name] if row["grid"] == grid and row["auc"] is not None
        }
        evaluation = self._details.get((name, *grid), []) if grid else []
        details = {row["model"]: row for row in evaluation if row["model"] in headline}
        weighted = {m: sorted(one["words"], key=lambda pair: -pair[1]) for m, one in details.items()}
        allows = self._privacy.allows if self._privacy else bool
        return {
            "grid": grid,
            "key": grid and self.key(grid),
            "headline": headline,
            "details": details,
            "volume": next((headline[m]["auc"] for m in headline if self.kinds[m] == "volume"), None),
            "curves": {m: _curve(one["roc"]) for m, one in details.items()},
            "alarms": {m: details[m]["alarms"] for m in headline if details.get(m, {}).get("alarms")},
            "words": {m: [*islice(filter(allows, dict(words)), _WORDS)] for m, words in weighted.items()},
            "hits": {},
        }

    def add_hits(self, trial: Row, model: str, most: int | None = None, lines: int | None = None) -> None:
        """With so many `lines` of each, those that hold its telling words first."""
        row, happenings, trial["hits"][model] = trial["headline"][model], self._book.happenings, []
        for rank, found in enumerate(trial["details"].get(model, {}).get("hits", [])[:most], 1):
            hit = {"x": None, "player": None, "activity": row["activity"], "square": trial["grid"][0]} | found
            said = self._said.get((row["activity"], model, trial["grid"], rank), [])
            marks = [-sum(word in line["text"].lower() for word in hit["words"]) for line in said]
            hit["said"] = [said[at] for at in sorted(np.argsort(marks, kind="stable")[:lines])]
            hit["period"] = replace(self._book.whole, start=hit["start"], end=hit["end"])
            logged = self._logged(hit)
            near = None if hit["positive"] else self._surroundings(row["activity"]).nearest(hit)
            described = happenings.describe([*logged[:_EVENTS_OF_A_HIT], *([near.row] if near else [])])
            hit |= {"near": near, "nearest": near and described.pop(), "logged": described}
            trial["hits"][model].append(hit | {"all_logged": len(logged)})

    def key(self, grid: Setting) -> str:
        return grid_name(self._task, grid[1], grid[0])

    def _read(self, table: str) -> list[Row]:
        return [row | {"grid": (row.get("square"), row["span_s"])} for row in self._book.results.rows(table)]

    def _surroundings_of(self, activity: str) -> Surroundings:
        """Its events' rows are their positions among the happenings."""
        book, everything = self._book, self._book.happenings.all
        events = replace(everything, row=np.arange(len(everything)))[np.flatnonzero(book.happenings.is_event)]
        chosen = next(
            (one for one in book.settings.logged_activities if one["name"] == activity), {"type": None}
        )
        return Surroundings(events.of(chosen), book.worlds, book.players)

    def _logged(self, hit: Row) -> list[int]:
        """The events of the hit's time, world and square: its player's first, then its activity's, then by size."""
        book, happenings = self._book, self._book.happenings
        if (hit["world"] or "") not in book.worlds or hit["player"] not in (None, "", *book.players):
            return []
        rows = happenings.within(hit["period"], hit["world"] or "")
        kept = happenings.is_event[rows]
        for axis in "xy" if hit["square"] else "":
            offset = getattr(happenings.all, axis)[rows].astype(float) - hit[axis]
            kept &= (offset >= 0) & (offset < hit["square"])
        wanted = np.isin(
            rows, self._surroundings(hit["activity"]).events.between(hit["start"], hit["end"] + 1).row
        )
        theirs = np.isin(
            rows, happenings.within(hit["period"], player=hit["player"]) if hit["player"] else []
        )
        order = np.lexsort((-happenings.score[rows], happenings.routine[rows], ~wanted, ~theirs))
        return list(rows[order[kept[order]]].tolist())


def _curve(found: list[float]) -> Markup:
    """In a square of side 100, with y downward. Every other point is as much as the eye sees."""
    points = zip([0, *ROC_RATES[::2]], [0, *found[::2]], strict=True)
    return Markup(" ".join(f"{100 * x:.3g},{100 - 100 * y:.3g}" for x, y in points))
