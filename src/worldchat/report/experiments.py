"""Detection and forensics: verdicts, ROC curves, sweeps, telling words and top hits."""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
from markupsafe import Markup

from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.detection.summaries import PARTIES, PUBLISHED_AUC, SETTING, Surroundings, beat_count
from worldchat.history.logbook import Logbook
from worldchat.measures.ranking import ROC_RATES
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
_NOTHING = {"type": None, "min_party": 0}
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
    views = [row for own in activities for trial in own["trials"] for row in trial["headline"].values()]
    proven = [row for row in views if row["beat_count"]]
    for row in proven:
        if row["model"] == lead and row["headline"]:
            row["hits"] = sweep.hits(row, _WHOLE_HITS // len(names))
        else:
            row["hits"] = sweep.hits(row, min(max(_BRIEF_HITS // len(proven), 1), _MOST_BRIEF), _BRIEF_LINES)
    judged = [activity for activity in activities if lead in activity["headline"]]
    rows = [row for activity in judged for row in activity["headline"].values()]
    led = [row for row in rows if row["model"] == lead]
    return {
        "task": Markup(task),
        "kinds": sweep.kinds,
        "lead": lead,
        # A name may hold a player's, and then its number stands in the address.
        "keys": {
            key: key if privacy.redact(key) == key else n for n, key in enumerate([*names, *sweep.kinds])
        },
        "activities": activities,
        "judged": judged,
        "verdicts": grouped(led, "verdict"),
        "words_verdicts": grouped([row for row in led if row.get("words_verdict")], "words_verdict"),
        "given": sorted({row["verdict"] for row in rows if sweep.kinds[row["model"]] != "volume"}),
        "published": PUBLISHED_AUC[task],
        "parties": PARTIES,
        "unshown": len(views) < sweep.judged,
    }


class Sweep:
    """A task's tables. They say which models and activities there are, since the config may have moved on."""

    def __init__(self, book: Logbook, task: str, privacy: Privacy | None, most: int | None = None) -> None:
        self._book, self._task, self._privacy = book, task, privacy
        rows = [{"square": None} | row for row in book.results.rows(task)]
        for row in rows:
            row |= {"grid": (row["square"], row["span_s"]), "verdict": row.get("verdict") or ""}
        by_model, self.judged = grouped(rows, "model"), sum(row["auc"] is not None for row in rows)
        # The first model speaks for the run. It is fixed beforehand, never picked by its result on the test side.
        specs = specs_of(book.settings)
        kinds = {spec["name"]: spec["kind"] for spec in by_preference(specs) + specs}
        ordered = islice(dict.fromkeys(name for name in [*kinds, *by_model] if name in by_model), most)
        self.kinds = {name: kinds.get(name, name) for name in ordered}
        self.rows = grouped([row for name in self.kinds for row in by_model[name]], "activity")
        self._said = grouped(book.results.rows(f"{task}_hit_messages"), *SETTING, "rank")
        evaluated = book.results.evaluation_rows(*map(self.key, grouped(rows, "grid")))
        self._details = grouped(evaluated, *SETTING)
        self._surroundings = cache(self._surroundings_of)
        self._logged_as = {one["name"]: one for one in book.settings.logged_activities}

    def result(self, name: str, model: str, grid: Setting | None = None) -> Row:
        """One activity on one grid, by default its headline, with the hits of `model`."""
        own = self.about(name)
        trial = self.trial(name, grid or own["starred"])
        if row := trial["headline"].get(model):
            row["hits"] = self.hits(row)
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
            "activity": activity,
            "starred": next((row["grid"] for row in rows if row["headline"]), None),
            "overridden": overridden,
            "sweep": sweep,
            "has_published": any(line["published"] for line in sweep),
            "notes": list(dict.fromkeys(row["note"] for row in rows if row["note"])),
        }

    def trial(self, name: str, grid: Setting | None) -> Row:
        """Every model's figures for an activity on one grid, as yet without hits."""
        rows = [
            self._detailed(row) for row in self.rows[name] if row["grid"] == grid and row["auc"] is not None
        ]
        return {
            "grid": grid,
            "key": grid and self.key(grid),
            "headline": {row["model"]: row for row in rows},
            "volume": next((row["auc"] for row in rows if self.kinds[row["model"]] == "volume"), None),
        }

    def _detailed(self, row: Row) -> Row:
        """With what only its evaluation has."""
        [found] = self._details.get(tuple(row[key] for key in SETTING), [{}])
        words = [word for word, _ in sorted(found.get("words", []), key=lambda pair: -pair[1])]
        words = [*islice(filter(self._privacy.allows if self._privacy else None, words), _WORDS)]
        shown = {"curve": _curve(found.get("roc", [])), "alarms": found.get("alarms"), "words": words}
        beat = beat_count(row) and self.kinds[row["model"]] != "volume"
        return row | shown | {"peaks": found.get("hits", []), "hits": [], "beat_count": beat}

    def hits(self, row: Row, most: int | None = None, lines: int | None = None) -> list[Row]:
        """Those of a trial's row, each with so many `lines`: first those that hold its telling words."""
        hits, setting = [], {key: row[key] for key in SETTING}
        for rank, peak in enumerate(row["peaks"][:most], 1):
            hit: Row = {"x": None, "player": None, "sought": self._logged_as.get(row["activity"], _NOTHING)}
            hit |= setting | peak | {"period": self._book.period(peak["start"], peak["end"] - 1)}
            said = self._said.get((*setting.values(), rank), [])
            marks = [-sum(word in line["text"].lower() for word in peak["words"]) for line in said]
            hit["said"] = [said[at] for at in sorted(np.argsort(marks, kind="stable")[:lines])]
            logged = self._logged(hit)
            near = None if peak["positive"] else self._surroundings(row["activity"]).nearest(hit)
            told = self._book.happenings.describe([*logged[:_EVENTS_OF_A_HIT], *([near.row] if near else [])])
            hit |= {"near": near, "nearest": near and told.pop(), "logged": told, "all_logged": len(logged)}
            hits.append(hit)
        return hits

    def key(self, grid: Setting) -> str:
        return grid_name(self._task, grid[1], grid[0])

    def _surroundings_of(self, activity: str) -> Surroundings:
        """Its events' rows are their positions among the happenings."""
        book, everything = self._book, self._book.happenings.all
        events = replace(everything, row=np.arange(len(everything)))[np.flatnonzero(book.happenings.is_event)]
        return Surroundings(events.of(self._logged_as.get(activity, _NOTHING)), book.worlds, book.players)

    def _logged(self, hit: Row) -> list[int]:
        """The events of the hit's time, world and square: its player's first, then its activity's and its type's."""
        book, happenings = self._book, self._book.happenings
        world, player = hit["world"] or "", hit["player"]
        if world not in book.worlds or (player and player not in book.player_numbers):
            return []
        rows = happenings.within(hit["period"], world)
        events, kept = replace(happenings.all[rows], row=rows), happenings.is_event[rows]
        for axis in "xy" if hit["square"] else "":
            offset = getattr(events, axis).astype(float) - hit[axis]
            kept &= (offset >= 0) & (offset < hit["square"])
        theirs = happenings.within(hit["period"], player=player) if player else rows[:0]
        firsts = events.of({"type": hit["sought"]["type"]}).row, events.of(hit["sought"]).row, theirs
        lasts = [happenings.routine[rows], *(np.isin(rows, first, invert=True) for first in firsts)]
        order = np.lexsort((-happenings.score[rows], *lasts))
        return list(rows[order[kept[order]]].tolist())


def _curve(found: list[float]) -> Markup:
    """In a square of side 100, with y downward. Every other point is as much as the eye sees."""
    points = zip([0, *ROC_RATES[::2]], [0, *found[::2]], strict=False)
    return Markup(" ".join(f"{100 * x:.3g},{100 - 100 * y:.3g}" for x, y in points))
