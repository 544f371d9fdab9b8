"""Judges a table of scores as the workflow does."""

import numpy as np
import pandas as pd

from worldchat.api.tables import Table
from worldchat.errors import WorldchatError
from worldchat.measures.chance import untied
from worldchat.measures.intervals import blocks_of, judge
from worldchat.measures.ranking import Ranking
from worldchat.results.tables import Row

_SETTING = ["activity", "task", "square"]
_GROUP = [*_SETTING, "start", "end", "world", "x", "y", "player", "fold"]


def evaluate(scored: Table, seed: int = 0) -> pd.DataFrame:
    """A row of figures for each activity of a table from `score`: AUC with its interval, precision and more.

    The scores of several models in one table are kept apart, by a column `model` or else in their order.
    Each is compared with the message count. Columns `task` and `square` keep stacked grids apart.
    """
    table = scored if isinstance(scored, pd.DataFrame) else scored.to_pandas()
    if "label" not in table:
        raise WorldchatError("These scores have no labels. Give `score` the events too.")
    if missing := [
        column for column in ("activity", "start", "end", "world", "score") if column not in table
    ]:
        raise WorldchatError(f"These scores lack {', '.join(missing)}. Keep the columns that `score` gave.")
    if unscored := int(table.score.isna().sum()):
        raise WorldchatError(f"{unscored:,} of these {len(table):,} groups have no score.")
    table = table.reset_index(drop="model" in table or "model" not in table.index.names)
    # A table that has been through a CSV file has its times as text.
    table = table.assign(
        **{c: pd.to_datetime(table[c], utc=True, format="ISO8601") for c in ("start", "end")}
    )
    table = _with_counts(_with_models(table))
    apart = [column for column in (*_SETTING, "model") if column in table]
    rows = []
    for (*names, span), judged in table.groupby([*apart, table.end - table.start], sort=False, dropna=False):
        setting = dict(zip(apart, names, strict=True)) | {"span_s": span.total_seconds()}
        rows.append(setting | _judged(judged, span, seed))
    return pd.DataFrame(rows).drop(columns=["roc", "comparisons"], errors="ignore")


def _with_models(table: pd.DataFrame) -> pd.DataFrame:
    """Where no column names the models, a group's second score is the second model's."""
    if "model" in table:
        return table

    group = [column for column in _GROUP if column in table]
    repeat = table.groupby(group, sort=False, dropna=False).cumcount()
    sizes = repeat.value_counts()
    # Stacked models score the same groups. Uneven repeats mean that a column such as `x` was dropped.
    return table.assign(model=repeat + 1) if len(sizes) > 1 and sizes.iloc[1] == sizes.iloc[0] else table


def _with_counts(table: pd.DataFrame) -> pd.DataFrame:
    """Tables that lack `messages` may hold the same as the scores of a model named `volume`."""
    if "messages" in table or "model" not in table or not (table.model == "volume").any():
        return table
    group = [column for column in _GROUP if column in table]
    counts = table.loc[table.model == "volume", [*group, "score"]].rename(columns={"score": "messages"})
    return table.merge(counts.drop_duplicates(group), "left", group)


def _judged(table: pd.DataFrame, span: pd.Timedelta, seed: int) -> Row:
    labels = table.label.to_numpy(bool)
    row = {"positives": labels.sum(), "negatives": (~labels).sum()}
    if labels.all() or not labels.any():
        return row | {"auc": np.nan, "note": "Both positive and negative groups are needed."}
    window = ((table.start - pd.Timestamp(0, tz="UTC")) / span * 2).round().to_numpy(np.int64)
    blocks = blocks_of(window, table.world.factorize(use_na_sentinel=False)[0])
    scores = {"": untied(table.score.to_numpy(float))}
    if "messages" in table and table.messages.notna().all() and not table.messages.eq(table.score).all():
        scores["volume"] = table.messages.to_numpy(float)
    rankings = {name: Ranking.of(values, labels, blocks) for name, values in scores.items()}
    return row | rankings[""].figures() | judge(rankings, {name: name for name in rankings}, seed)[""]
