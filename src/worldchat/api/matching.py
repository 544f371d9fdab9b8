"""Descriptions on single messages."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from worldchat.api.tables import Table
from worldchat.config.detection import Activity
from worldchat.config.settings import check
from worldchat.corpus.encoder import open_encoder
from worldchat.descriptions.scorer import Scorer
from worldchat.descriptions.verdicts import is_yes
from worldchat.errors import WorldchatError
from worldchat.logs.ids import find_ids


def match(
    chat: Table,
    sounds_like: str | Sequence[str],
    unlike: str | Sequence[str] | None = None,
    verdicts: Table | None = None,
    *,
    encoder: str | None = None,
) -> np.ndarray:
    """A score for each row of `chat`, in its order. Ordinary talk lies under 0, and the workflow flags from 3.

    `sounds_like` and `unlike` are example lines, or a built-in's name such as "abuse". `verdicts` has the columns `id`
    and `verdict` (yes or no), about rows of `chat`. `encoder` is as `text.encoder` in the config.
    """
    if not len(sounds_like):
        raise WorldchatError("`sounds_like` should be example lines, or a built-in's name such as 'abuse'.")
    activity = check(Activity, {"name": "match", "sounds_like": sounds_like, "unlike": unlike})
    texts, judged = _column(chat, "chat", "text"), {}
    if verdicts is not None and len(verdicts):
        given = zip(
            _column(verdicts, "verdicts", "id"), _column(verdicts, "verdicts", "verdict"), strict=True
        )
        by_id = {id_: is_yes(verdict, f"The verdict on {id_}") for id_, verdict in given if verdict.strip()}
        rows = find_ids(pa.array([*by_id], "string"), [pa.array(_column(chat, "chat", "id"), "string")])
        if len(rows) and (rows < 0).all():
            raise WorldchatError(
                "No `id` of the verdicts is in the chat. Pass the rows that they are about too."
            )
        judged = {texts[row]: verdict for row, verdict in zip(rows, by_id.values(), strict=True) if row >= 0}
    opened = open_encoder(encoder)
    return Scorer.learn({"": activity.description}, opened, {"": judged}).scores(texts, opened)[:, 0]


def _column(table: Table, called: str, name: str) -> list[str]:
    if name not in getattr(table, "column_names", getattr(table, "columns", ())):
        raise WorldchatError(f"`{called}` should be a table with a column `{name}`.")
    column = table[name] if isinstance(table, pd.DataFrame) else table[name].to_pandas()
    return list(column.astype("string").fillna(""))
