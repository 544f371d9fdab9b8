"""The logs: what was read, skipped and rejected, a timeline with the split, and the sizes of parties."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from worldchat.corpus.split import Split
from worldchat.report.page.run import Row, Run
from worldchat.results.documents import read_document

_COUNTS = "records messages events empty skipped duplicates rejected"
_MOST_FILES = 50
_MOST_REMARKS = 8
_MOST_BARS = 120
_LARGEST_PARTY = 12


def logs(run: Run) -> Row:
    files = run.results.rows("ingest")
    sources = read_document(run.results.sources)
    remarks = sources["warnings"] + sources["notes"]
    split = Split.load(run.results.split)
    parties = np.bincount(run.events.party.clip(max=_LARGEST_PARTY), minlength=6)
    return {
        "total": {name: sum(file[name] for file in files) for name in _COUNTS.split()},
        "files": sorted(files, key=lambda file: -file["rejected"])[:_MOST_FILES],
        "all_files": len(files),
        # A remark may quote a line of the log.
        "remarks": remarks[:_MOST_REMARKS] if run.quotes else [],
        "all_remarks": len(remarks),
        "messages": len(run.messages),
        "events": len(run.events),
        "players": len(run.messages.speakers),
        "worlds": len(run.messages.worlds),
        "timeline": _timeline(run, split) if len(run.messages) else None,
        "folds": split.folds,
        "held_out": [run.messages.worlds[world] for fold in split.folds[:1] for world in fold.worlds],
        "sides": run.results.rows("split"),
        "parties": parties[1:].tolist(),
        "party_labels": [Markup(f"{n}{'+' * (n == _LARGEST_PARTY)}") for n in range(1, len(parties))],
    }


def _timeline(run: Run, split: Split) -> Row:
    time = run.messages.time
    first, last = int(time[0]), int(time[-1])
    # A few stray stamps would squeeze all the rest into one bar.
    start, end = int(time[len(time) // 200]), int(time[-1 - len(time) // 200])
    if last - first <= 3 * (end - start):
        start, end = first, last
    edges, length = replace(run.book.whole, start=start, end=end + 1).bars(_MOST_BARS)
    middles = (edges[:-1] + edges[1:]) // 2
    sides = np.full(len(middles), "train")
    for fold in [fold for fold in split.folds[:1] if not fold.worlds]:
        sides[middles >= fold.train_until] = "gap"
        sides[middles >= fold.test_from] = "test"
    return {
        "first": first,
        "last": last,
        "start": start,
        "end": end,
        "length": length,
        "starts": edges[:-1].tolist(),
        "sides": [Markup(side) for side in sides],
        "messages": np.diff(np.searchsorted(time, edges)).tolist(),
        "events": np.diff(np.searchsorted(run.events.time, edges)).tolist(),
    }
