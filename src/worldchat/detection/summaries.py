"""A task's evaluations gathered into its tables, and the first paper's own figures."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from worldchat.corpus.events import Events
from worldchat.corpus.grids import Grid
from worldchat.measures.ranking import RANKS, ROC_RATES
from worldchat.results.tables import Row, grouped
from worldchat.times import MICROSECONDS, seconds
from worldchat.wording import as_typed

# Tables 3 and 4 of Leuski and Lavrenko (2006): (square, span in seconds) to the AUC for each size of party.
# The logs of BladeMistress are not public: these figures are theirs.
PARTIES = (3, 5, 7)
PUBLISHED_AUC: dict[str, dict[tuple[float | None, float], tuple[float, ...]]] = {
    "detection": {
        (4, 1800): (0.7929, 0.9049, 0.9443),
        (6, 1800): (0.7822, 0.8984, 0.9430),
        (8, 1800): (0.7672, 0.8863, 0.9428),
        (16, 1800): (0.7509, 0.8686, 0.9216),
        (40, 1800): (0.7064, 0.8342, 0.8751),
        (8, 180): (0.7597, 0.8708, 0.9099),
        (8, 600): (0.7634, 0.8839, 0.9396),
        (8, 18000): (0.7841, 0.8948, 0.9206),
    },
    "forensics": {
        (None, 20): (0.6739, 0.6355, 0.6210),
        (None, 60): (0.6892, 0.6616, 0.6208),
        (None, 180): (0.6967, 0.6726, 0.6354),
        (None, 600): (0.6963, 0.6896, 0.6400),
        (None, 1800): (0.7158, 0.6923, 0.6371),
        (None, 5400): (0.727, 0.7077, 0.6629),
    },
}
# The (square, span) that figures 2 and 3 draw.
ROC_SETTING = {"detection": (6, 600), "forensics": (None, 600)}
SETTING = ["activity", "model", "square", "span_s"]
_FIGURES = ["auc", "auc_low", "auc_high", "tpr_at_10pct_fpr", "average_precision"]
_COUNTS = ["positives", "negatives", "events", "events_covered", "folds", "blocks"]
_PAIRED = [f"vs_{rival}{end}" for rival in ("paper", "volume") for end in ("", "_low", "_high")]
_WORDS = ["vs_no_text", "vs_no_text_low", "vs_no_text_high", "words_verdict"]
_REST = [*_COUNTS, *_PAIRED, "validation_auc", "headline", "verdict", "note", *_WORDS]
COMPARISON = ["task", "activity", "square", "span_s", "model", "other", "difference", "low", "high"]
_OVER_SEEDS = ["seeds", "seed_mean", "seed_sd", "seed_min", "seed_max"]
SENSITIVITY = ["task", "activity", "model", "setting", "value", "square", "span_s", *_FIGURES[:3]]
SENSITIVITY += ["events_covered", *_OVER_SEEDS, "variant", "note"]
COLUMNS = {
    "detection": [*SETTING, *_FIGURES, *_REST],
    "forensics": ["activity", "model", "span_s", *_FIGURES, *(f"p_at_{k}" for k in RANKS), *_REST],
}


def grid_of(row: Row) -> Grid:
    return Grid(row["span_s"], row["square"])


def beat_count(row: Row) -> bool:
    """Only then are a model's hits findings. In a run without the message count, it has to beat chance."""
    return str(row.get("verdict")).startswith("better")


def mark_headlines(rows: list[Row]) -> None:
    """Each activity's headline is the grid that validated best on the training side, else the first listed."""
    for of_activity in grouped(rows, "activity").values():
        judged = [row for row in of_activity if "auc" in row]
        # Whether a verdict is possible depends on how the test events lie, never on a model's scores.
        chosen = max(judged, key=lambda row: ("verdict" in row, row["validation_auc"] or 0), default=None)
        for row in of_activity:
            row["headline"] = chosen is not None and grid_of(row) == grid_of(chosen)


def roc_rows(rows: list[Row], task: str, named: Row | None = None) -> list[Row]:
    """The judged rows of the one grid that the figures show. No score has a say in which.

    Unless it is `named`, it is among those that judge the most activities: the paper's, else the first listed.
    """
    grids = grouped([row for row in rows if "auc" in row], "square", "span_s")
    if named:
        return grids.get((named.get("square"), seconds(named["span"])), [])
    chosen = max(grids, key=lambda grid: (len(grids[grid]), grid == ROC_SETTING[task]), default=None)
    return grids.get(chosen, [])


def along(rows: list[Row], axis: str, shown: list[Row]) -> list[Row]:
    """The most grids that differ in `axis` alone, `square` or `span_s`. Of as many, those through the `shown` rows."""
    fixed = "span_s" if axis == "square" else "square"
    series = grouped([row for row in rows if "auc" in row], fixed)
    through = shown[0][fixed] if shown else None
    chosen = max(series, key=lambda at: (len(grouped(series[at], axis)), at == through), default=0)
    # Time alone is the largest square of all.
    return sorted(series.get(chosen, []), key=lambda row: row[axis] or np.inf)


def sensitivity(rows: list[Row], sweeps: Mapping[str, Mapping[str, Row]]) -> list[Row]:
    """A row for each swept value of each variant. `sweeps` has `Model.variants` under each entry's name."""
    variants = {name: (model, values) for model, named in sweeps.items() for name, values in named.items()}
    swept = []
    for row in rows:
        model, values = variants.get(row["model"], ("", {}))
        spelt = {setting: as_typed(value) for setting, value in values.items()}
        unseeded = model, *(value for setting, value in spelt.items() if setting != "seed")
        for setting, value in spelt.items():
            others = "".join(f"-{key}={spelt[key]}" for key in spelt if key != setting)
            about = {"variant": row["model"], "model": model, "setting": setting, "value": value}
            swept.append(row | about | {"series": model + others, "unseeded": "seed" in spelt and unseeded})
    seeded = [row for row in swept if row["unseeded"] and "auc" in row]
    for alike in grouped(seeded, "activity", "square", "span_s", "setting", "unseeded").values():
        aucs = np.array([row["auc"] for row in alike])
        spread = aucs.mean(), aucs.std(ddof=1) if len(aucs) > 1 else None, aucs.min(), aucs.max()
        for row in alike:
            row |= dict(zip(_OVER_SEEDS, (len(aucs), *spread), strict=True))
    return swept


def listed(rows: list[Row], detail: str) -> list[Row]:
    """A row for each item of `roc`, `alarms`, `hits`, `errors` or `words`, beside its setting and with its rank."""
    items: list[Row] = []
    for row in rows:
        found = row.get(detail, [])
        if detail == "roc" and found:
            found = [{"fpr": fpr, "tpr": tpr} for fpr, tpr in zip(ROC_RATES.tolist(), found, strict=True)]
        elif detail == "words":
            found = [{"word": word, "weight": weight} for word, weight in found]
        setting = {key: row[key] for key in SETTING}
        items += [setting | {"rank": rank} | item for rank, item in enumerate(found, 1)]
    return items


def auc_layout(rows: list[Row]) -> list[list[Any]]:
    """Tables 3 and 4: a line for each setting and model, a column for each activity."""
    lines = grouped(rows, "square", "span_s", "model").values()
    body = [[grid_of(line[0]).label, line[0]["model"], *(row.get("auc") for row in line)] for line in lines]
    return [["setting", "model", *grouped(rows, "activity")], *body]


def with_coverage(layout: list[list[Any]], rows: list[Row]) -> list[list[Any]]:
    """That layout with a line of `events_covered` under each setting."""
    lines = layout[:1]
    for setting, models in groupby(layout[1:], itemgetter(0)):
        judged = [row for row in rows if "auc" in row and grid_of(row).label == setting]
        shares = {row["activity"]: f"{row['events_covered']:.0%}" for row in judged}
        lines += [*models, [setting, "events covered", *map(shares.get, layout[0][2:])]]
    return lines


def precision_layout(drawn: list[Row]) -> list[list[Any]]:
    """Table 5: a line for each rank and model, and a column for each activity, from the rows of figure 3."""
    columns = {row["activity"]: f"{row['activity']} ({grid_of(row).label})" for row in drawn}
    cells = {(row["model"], row["activity"]): row for row in drawn}
    body = [
        [str(k), model, *(cells.get((model, name), {}).get(f"p_at_{k}") for name in columns)]
        for k in RANKS
        for model in grouped(drawn, "model")
    ]
    return [["rank", "model", *columns.values()], *body]


def terminal_layout(layout: list[list[Any]]) -> list[list[str]]:
    """One of those two layouts with its models side by side in each cell."""
    cells = [[layout[0][0], *layout[0][2:]]]
    for key, lines in groupby(layout[1:], itemgetter(0)):
        columns = zip(*(line[2:] for line in lines), strict=True)
        cells.append(
            [key, *(" / ".join("  -  " if v is None else f"{v:.3f}" for v in one) for one in columns)]
        )
    return cells


def headline_lines(rows: list[Row], model: str) -> list[str]:
    lines = []
    for row in rows:
        if row["headline"] and row["model"] == model and "auc" in row:
            sure = f" ({row['auc_low']:.3f} to {row['auc_high']:.3f})" if "auc_low" in row else ""
            verdict = row.get("verdict", "too few events for a verdict")
            verdict += f"; {row['words_verdict']}" if "words_verdict" in row else ""
            lines.append(
                f"{row['activity']} at {grid_of(row).label}, {model}: {row['auc']:.3f}{sure}, {verdict}"
            )
    return [*lines, *dict.fromkeys(f"{row['activity']}: {row['note']}" for row in rows if "auc" not in row)]


class Nearest(NamedTuple):
    row: int
    """Its `Events.row`."""
    seconds: float
    """From the group's window: negative before it, and 0 within it."""
    distance: float | None
    """From the group's square, and 0 within it. None without a square."""


class Surroundings:
    """One activity's events. The nearest to a group tells a near miss from a false alarm in the void."""

    def __init__(self, events: Events, worlds: Sequence[str], players: Sequence[str]) -> None:
        self._events = events
        self._worlds, self._players = ({name: n for n, name in enumerate(one)} for one in (worlds, players))

    def nearest(self, group: Row) -> Nearest | None:
        """Among those of the group's `world`, and in forensics of its `player`.

        Time counts in the group's spans and distance in its squares, so a kill a moment later and far off loses
        to one a little later in the next square.
        """
        start, end, square = group["start"], group["end"], group["square"]
        spans = 1
        while True:
            events = self._events.between(start - spans * (end - start), end + spans * (end - start))
            kept = events.world == self._worlds.get(group["world"] or "", -2)
            if group.get("player"):
                theirs = np.flatnonzero(events.participants == self._players.get(group["player"], -2))
                kept &= np.isin(np.arange(len(kept)), np.searchsorted(events.offsets, theirs, "right") - 1)
            rows = np.flatnonzero(kept & ~np.isnan(events.x) if square else kept)
            gap = events.time[rows] - events.time[rows].clip(start, end)
            distance = np.zeros(len(rows))
            if square:
                places = [(getattr(events, axis)[rows].astype(float), group[axis]) for axis in "xy"]
                distance = np.hypot(*(at - at.clip(low, low + square) for at, low in places))
            apart = np.hypot(gap / (end - start), distance / (square or 1))
            # Any event that has not been looked at is further off than `spans`.
            if apart.min(initial=np.inf) <= spans or len(events) == len(self._events):
                break
            spans *= 8
        if not len(rows):
            return None
        best = apart.argmin()
        after = int(gap[best]) / MICROSECONDS
        return Nearest(int(events.row[rows[best]]), after, float(distance[best]) if square else None)
