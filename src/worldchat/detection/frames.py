"""Groups as the rows of a pandas table, for the Python interface and for a user's own model."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.events import Events
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.trial import describe_groups
from worldchat.errors import WorldchatError

# Each message's text is copied into every group that holds it.
_MOST_COPIES = 50_000_000


def judged_of(groups: Groups, events: Events | None, among: slice = slice(None)) -> np.ndarray:
    """Of the groups `among`, those that these events of an activity are judged on. Without events, all."""
    chosen = np.arange(len(groups))[slice(None) if events is None else groups.judged(events)]
    return chosen[slice(*np.searchsorted(chosen, among.indices(len(groups))[:2]))]


def group_frame(activity: str, groups: Groups, chosen: np.ndarray, messages: Messages) -> pd.DataFrame:
    table = pd.DataFrame({"activity": activity, **describe_groups(groups, chosen, messages)})
    for column in ("start", "end"):
        table[column] = pd.to_datetime(table[column], unit="us", utc=True)
    return table.assign(messages=groups.sum_cells(groups.cell_sums())[chosen])


def group_texts(groups: Groups, chosen: np.ndarray, messages: Messages) -> pd.Series:
    """Each group's messages in order of time, one a line."""
    assert messages.text is not None
    members = groups.members(chosen)
    lines = pc.replace_substring_regex(pa.array(messages.text.read(), pa.large_string()), r"[\r\n]+", " ")
    listed = pa.LargeListArray.from_arrays(members.indptr.astype(np.int64), lines.take(members.indices))
    return pc.binary_join(listed, pa.scalar("\n", pa.large_string())).to_pandas()


def untied(scores: np.ndarray) -> np.ndarray:
    """Probabilities as log-odds, or those within a billionth of 0 or 1 would tie. Other scores stay as they are."""
    if not ((scores >= 0) & (scores <= 1)).all():
        return scores
    least = np.finfo(float).smallest_subnormal
    return np.log(np.maximum(scores, least)) - np.log(np.maximum(1 - scores, least))


def refuse_too_much_text(messages: int, overlap: int) -> None:
    if messages * overlap > _MOST_COPIES:
        raise WorldchatError(
            f"{messages:,} messages are too many to hold as groups of text: on this grid the limit is "
            f"{_MOST_COPIES // overlap:,}. Use a part of the logs, or a grid without a square."
        )
