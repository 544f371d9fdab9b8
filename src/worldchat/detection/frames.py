"""Groups as the rows of a pandas table, for the Python interface and for a user's own model."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.corpus.events import Events
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, texts_of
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


def text_frames(
    groups: Groups, messages: Messages, activities: Mapping[str, Events | None]
) -> Iterator[pd.DataFrame]:
    """Each activity's judged groups, with their messages as `text`, one a line, and with events a `label`."""
    members = groups.members(np.arange(len(groups)))
    lines = pc.replace_substring_regex(
        pa.array(texts_of(messages).read(), pa.large_string()), r"[\r\n]+", " "
    )
    listed = pa.LargeListArray.from_arrays(members.indptr.astype(np.int64), lines.take(members.indices))
    texts = pc.binary_join(listed, pa.scalar("\n", pa.large_string())).to_pandas()
    for activity, events in activities.items():
        chosen = judged_of(groups, events)
        table = group_frame(activity, groups, chosen, messages).assign(text=texts.array[chosen])
        yield table if events is None else table.assign(label=groups.labels(events)[chosen])


def refuse_too_much_text(messages: int, overlap: int) -> None:
    if messages * overlap > _MOST_COPIES:
        raise WorldchatError(
            f"{messages:,} messages are too many to hold as groups of text: on this grid the limit is "
            f"{_MOST_COPIES // overlap:,}. Use a part of the logs, or a grid without a square."
        )
