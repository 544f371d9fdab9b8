"""The games' format files against their own samples, and a user's own file."""

import pytest
from support.game_logs import ingest

from worldchat.logs.formats.format_files import GAMES, game_file

FILE_NAMES = {"everquest": "eqlog_Mira_green.txt"}


def given(logs, columns):
    rows = [*logs.chat.to_pylist(), *logs.events.to_pylist()]
    rows = [row | {"time": row["time"].replace(tzinfo=None)} for row in rows]
    return [{column: row.get(column) for column in columns} for row in rows]


@pytest.mark.parametrize("game", sorted(path.stem for path in GAMES.iterdir()))
def test_each_pattern_gives_what_its_sample_says(tmp_path, game):
    for number, pattern in enumerate(game_file(game).patterns):
        assert pattern.sample and (pattern.gives or pattern.skip), pattern.regex
        files = {FILE_NAMES.get(game, "2021-03-04.log"): pattern.sample}
        found = given(ingest(tmp_path / str(number), files, format=game), pattern.gives)
        assert not found if pattern.skip else pattern.gives in found, pattern.sample
