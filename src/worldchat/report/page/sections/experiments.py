"""Detection and forensics: verdicts, ROC curves, sweeps, telling words and top hits."""

from itertools import islice

from markupsafe import Markup

from worldchat.config.detection import Activity
from worldchat.corpus.grid_names import grid_name
from worldchat.detection import published
from worldchat.detection.models.specs import by_preference, specs_of
from worldchat.report.page.run import Row, Run, grouped
from worldchat.results.documents import read_document
from worldchat.times import to_microseconds

_MOST_ACTIVITIES = 12
_MOST_MODELS = 8
_MOST_SETTINGS = 40
_WORDS = 24
# Shared among the activities, since hits are most of the page's bytes.
_MOST_HITS = 60


def experiments(run: Run, task: str) -> Row:
    # The first model speaks for the run. It is fixed beforehand, never picked by its result on the test side.
    specs = specs_of(run.settings)
    ordered = {spec["name"]: spec["kind"] for spec in by_preference(specs) + specs}
    kinds = dict(islice(ordered.items(), _MOST_MODELS))
    lead = next(iter(kinds))
    details = ["roc", "words", "hits", "hit_messages", *(["alarms"] if task == "detection" else [])]
    tables = {name: grouped(_read(run, f"{task}_{name}"), "activity", "model", "grid") for name in details}
    by_model = grouped(_read(run, task), "model")
    rows = grouped([row for name in kinds for row in by_model.get(name, [])], "activity")
    activities = [
        _activity(run, task, activity, rows[activity.name], tables, kinds, lead)
        for activity in run.settings.activities[:_MOST_ACTIVITIES]
        if activity.name in rows
    ]
    judged = [activity for activity in activities if activity["headline"]]
    compared = [row for own in judged for name, row in own["headline"].items() if kinds[name] != "volume"]
    return {
        "task": Markup(task),
        "kinds": kinds,
        "lead": lead,
        "activities": activities,
        "judged": judged,
        "verdicts": grouped([activity["headline"][lead] for activity in judged], "verdict"),
        "given": sorted({row["verdict"] for row in compared}),
        "published": _published(task),
        "parties": published.PARTIES,
        "unshown": len(run.settings.activities) > _MOST_ACTIVITIES or len(run.settings.models) > _MOST_MODELS,
    }


def _read(run: Run, table: str) -> list[Row]:
    rows = run.results.rows(table)
    return [
        row | {"grid": (row.get("square"), row["span_s"]), "verdict": row.get("verdict") or ""}
        for row in rows
    ]


def _published(task: str) -> dict[tuple[float | None, float], tuple[float, ...]]:
    if task == "detection":
        return {(square, span): aucs for (square, span), aucs in published.DETECTION_AUC.items()}
    return {(None, span): aucs for span, aucs in published.FORENSICS_AUC.items()}


def _activity(
    run: Run, task: str, activity: Activity, rows: list[Row], tables: Row, kinds: dict[str, str], lead: str
) -> Row:
    headline = {row["model"]: row for row in rows if row["headline"]}
    grid = headline[lead]["grid"] if headline else None

    def detail(name: str, model: str) -> list[Row]:
        return tables.get(name, {}).get((activity.name, model, grid), [])

    theirs = {}
    if activity.type == "kill" and not activity.names and activity.min_party in published.PARTIES:
        column = published.PARTIES.index(activity.min_party)
        theirs = {setting: aucs[column] for setting, aucs in _published(task).items()}
    sweep = [
        {"grid": setting, "models": own, "published": theirs.get(setting)}
        for setting, own in list(grouped(rows, "grid").items())[:_MOST_SETTINGS]
    ]
    said = grouped(detail("hit_messages", lead), "rank")
    terms = _terms_of_hits(run, task, activity.name, lead, grid) if grid else []
    hits = [
        hit | {"start": to_microseconds(hit["start"]), "words": own, "said": said.get(hit["rank"], [])}
        for hit, own in zip(detail("hits", lead), terms, strict=True)
    ][: _MOST_HITS // min(len(run.settings.activities), _MOST_ACTIVITIES)]
    volume = next((row["auc"] for name, row in headline.items() if kinds[name] == "volume"), None)
    words = {
        model: sorted(run.shown(detail("words", model), "word"), key=lambda row: -row["weight"])[:_WORDS]
        for model in kinds
    }
    return {
        "activity": activity,
        "grid": grid,
        "headline": headline,
        "volume": None if volume is None else max(volume, 1 - volume),
        "sweep": sweep,
        "has_published": any(line["published"] for line in sweep),
        "notes": list(dict.fromkeys(row["note"] for row in rows if row["note"])),
        "curves": {model: _curve(detail("roc", model)) for model in headline},
        "alarms": {model: detail("alarms", model) for model in kinds if detail("alarms", model)},
        "words": {model: own for model, own in words.items() if own},
        "hits": hits,
    }


def _terms_of_hits(run: Run, task: str, activity: str, model: str, grid: tuple) -> list[list[str]]:
    """From the evaluation, since the table of hits does not say which words form a pair."""
    rows = read_document(run.results.evaluation(grid_name(task, grid[1], grid[0])))["rows"]
    return [hit["words"] for hit in grouped(rows, "activity", "model")[activity, model][0]["hits"]]


def _curve(points: list[Row]) -> Markup:
    """In a square of side 100, with y downward."""
    return Markup(" ".join(["0,100", *(f"{100 * p['fpr']:.1f},{100 - 100 * p['tpr']:.1f}" for p in points)]))
