"""The user's table of named places."""

from pathlib import Path
from typing import Any

import numpy as np

from worldchat.errors import WorldchatError
from worldchat.logs.side_tables import read_side_table, side_numbers


def read_landmarks(path: Path) -> list[dict[str, Any]]:
    table = read_side_table(path, ["name", "x", "y"])
    x, y = side_numbers(table, ["x", "y"], path)
    if (unplaced := ~np.isfinite(x + y)).any():
        line = table["line"][int(unplaced.argmax())]
        raise WorldchatError(f"{path}, line {line}: a landmark needs both x and y. Mend or remove the row.")
    places = zip(table["name"].to_pylist(), x.tolist(), y.tolist(), strict=True)
    return [{"name": name or "", "x": east, "y": north} for name, east, north in places]
