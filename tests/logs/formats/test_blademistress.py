import pytest
from support.game_logs import ingest, rows

from worldchat.errors import WorldchatError


def test_channels_and_tells_to_names_with_spaces(tmp_path):
    bodies = ["Old Brann says a", "Mira tells everyone b", "Mira tells friends c", "Mira tells the guild d"]
    bodies += ["Mira tells Old Brann e  f", "Mira tells Old news travels"]
    logs = ingest(tmp_path, {"chat.log": [f"01/02/03 22:04:27 -6 30 {body}" for body in bodies]})
    assert rows(logs.chat, "channel", "recipient", "text") == [
        ("say", None, "a"),
        ("everyone", None, "b"),
        ("friends", None, "c"),
        ("guild", None, "d"),
        ("tell", "Old Brann", "e  f"),
        ("tell", "Old", "news travels"),
    ]
    assert set(rows(logs.chat, "time", "x", "y")) == {("2003-01-02 22:04:27", -6, 30)}


@pytest.mark.parametrize(
    ("clocks", "days"),
    [
        (["12:00:05", "12:00:01", "12:00:09"], [12, 12, 12]),
        (["23:59:58", "00:00:01", "23:59:59", "00:00:03"], [12, 13, 12, 13]),
        (["01:59:00", "01:00:30", "9:00:00"], [12, 12, 12]),
        (["20:00:00", "10:00:00", "08:00:00"], [12, 13, 14]),
    ],
)
def test_only_a_long_step_back_is_midnight(tmp_path, clocks, days):
    logs = ingest(
        tmp_path, {"2003-01-12.log": [f"{clock} 2,1 Mira says {n}" for n, clock in enumerate(clocks)]}
    )
    assert [int(time[8:10]) for _, time in sorted(rows(logs.chat, "text", "time"))] == days


def test_a_log_without_a_date_names_the_setting(tmp_path):
    with pytest.raises(WorldchatError, match=r"chat\.log.*date: YYYY"):
        ingest(tmp_path, {"chat.log": ["23:59:50 2,1 Mira says hi"]})
    logs = ingest(tmp_path, {}, chat=[{"path": str(tmp_path / "chat.log"), "date": "2003-01-12"}])
    assert rows(logs.chat, "time") == ["2003-01-12 23:59:50"]


def test_damaged_lines_are_rejected_and_noise_is_skipped(tmp_path):
    lines = ["01/12/03 22:04:27 1 1 Mira says a", "02/30/03 22:04:27 1 1 Mira says b", "Server started"]
    logs = ingest(tmp_path, {"chat.log": [*lines, "01/12/03 22:04:27 1 ? Mira says c"]}, max_rejected=1)
    assert rows(logs.rejected, "line") == [2, 4]
    assert logs.files[0].account.skipped == 1
