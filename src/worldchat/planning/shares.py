"""How many jobs share the steps that come before the parts are known."""

import itertools
from collections.abc import Sequence

# Less is done sooner than a further job has started and its result has been joined to the others.
_MEGABYTES = 500


def count_shares(parts: int | str, megabytes: float) -> int:
    return parts if isinstance(parts, int) else int(megabytes // _MEGABYTES) + 1


def share_files(parts: int | str, megabytes: Sequence[float]) -> list[slice]:
    """The runs of files that are each parsed by a job, or none if one job reads all.

    With `auto`, an added file changes only the last run.
    """
    if isinstance(parts, int):
        count = min(parts, len(megabytes))
        edges = [len(megabytes) * share // count for share in range(count)]
    else:
        edges, held = [0], 0.0
        for number, size in enumerate(megabytes):
            if held >= _MEGABYTES:
                edges.append(number)
                held = 0
            held += size
    return [slice(*pair) for pair in itertools.pairwise([*edges, len(megabytes)])] if len(edges) > 1 else []
