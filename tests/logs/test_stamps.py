import datetime
import random
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest
from support.tables import load, load_bytes

from worldchat.errors import WorldchatError
from worldchat.logs import lines
from worldchat.logs.stamps import Stamps, day_number
from worldchat.logs.zones import Clock

LOCAL = "2021-03-14 21:05:09"


def parse(stamp, order="auto"):
    columns = Stamps(order).parse(pa.array([stamp]))
    time = columns["time"][0].as_py()
    return time and f"{time}{'Z' * columns['utc'][0].as_py()}"


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        *((stamp, LOCAL) for stamp in (
            "2021-03-14T21:05:09", " 2021/3/14 21:05:09 ", "2021.03.14 21:05:09", "14.03.2021 21:05:09",
            "14.3.21, 21:05:09", "3/14/2021 9:05:09 PM", "3/14/21 9:05:09\u202fp.m.", "14-Mar-21 09:05:09 pm",
            "14 March 2021 21:05:09", "March 14th, 2021 at 9:05:09 PM", "Sun Mar 14 21:05:09 2021",
            "14. März 2021 21:05:09", "14 mars 2021 à 21:05:09", "2021年3月14日 21:05:09", "20210314210509",
            "20210314T210509", "2021-03-14_21-05-09", "14.03.2021 21.05.09", "[2021-03-14 21:05:09]",
            "21:05:09 14/03/2021", "03/14/2021 - 21:05:09", "44269.878576", "44269,8785763889",
            "14/03/2021 210509", "14/03/21T210509", "14 Mar 2021 210509", "14Mar2021_210509", "2021.03.14 210509",
            "14.03.2021-210509", "14-03-2021-210509",
        )),
        *((stamp, LOCAL + "Z") for stamp in (
            "2021-03-14T21:05:09Z", "2021-03-14 22:05:09+01", "2021-03-14 21:05:09 UTC", "1615755909",
            "2021-03-15 02:35:09 +05:30", "Sun, 14 Mar 2021 16:05:09 -0500", "14/Mar/2021:22:05:09 +0100",
            "Sun Mar 14 2021 22:05:09 GMT+0100 (Central European Standard Time)", "1615755909000",
            "Sun Mar 14 17:05:09 EDT 2021", "2021-03-14T22:05:09+01:00[Europe/Berlin]", "1615755909.0",
            "1615755909000000", "1615755909000000000", "1.615755909e9", 1615755909, 1615755909000.0,
            "2021-03-14 22:05:09 +0100 CET", "Sun Mar 14 21:05:09 +0000 2021",
        )),
        ("2021-03-14 21:05:09,25", LOCAL + ".250000"),
        ("2021-03-14T22:05:09.1234567+01:00", LOCAL + ".123456Z"),
        ("1615755909123", LOCAL + ".123000Z"),
        ("14/03/2021 12:30 a.m.", "2021-03-14 00:30:00"),
        ("14/03/2021 12:30 PM", "2021-03-14 12:30:00"),
        ("14/03/2021 9pm", "2021-03-14 21:00:00"),
        *((stamp, "2021-03-14 21:05:00") for stamp in ("14/03/2021 2105", "March 14, 2021 2105", "14.3.21-2105")),
        *((stamp, "2021-03-14 00:00:00") for stamp in (
            "14/03/2021", "14-03-2021", "Sun Mar 14 2021", "Mar-14-2021", "14. 3. 2021", "2021/3/14", "14Mar2021",
        )),
        ("2021-03-14 24:00:00", "2021-03-15 00:00:00"),
        ("0", "1970-01-01 00:00:00Z"),
        *((stamp, None) for stamp in (
            "", "soon", "2021-02-30 10:00:00", "2021-03-14 25:00:00", "2021-03-14 10:61:00", "21:05:09",
            "2021-03-14 10:0", "14/03/2021 13:00 PM", "2021-03-14 21:05:09 CST", "0001-01-01T00:00:00",
            "13/13/2021 10:00", "March 2021 10:00", "14 March 10:00", "2021/14/03 10:00", "Sunday 10:00",
            "9" * 30, "2021-03-14 21:05:09 2021-03-14", "14/03/2021 21", "14 Mar 21 210509", "14 March 2021 at 2105",
            "2021-03-14-21", "14.03.2021-21-05", "14 March 2021-21",
        )),
    ],
)  # fmt: skip
def test_spellings(stamp, expected):
    assert parse(stamp) == expected


@pytest.mark.parametrize(
    ("order", "day"),
    [("year_first", "2011-04-03"), ("day_first", "2003-04-11"), ("month_first", "2003-11-04")],
)
def test_a_date_of_six_digits_goes_by_the_order(order, day):
    assert parse("110403 10:30:05", order) == parse("110403 103005", order) == f"{day} 10:30:05"
    assert str(np.datetime64(day_number("110403", order), "D")) == day


def test_dates_of_six_digits_that_may_start_with_their_year_are_asked_about():
    stamps = Stamps("auto")
    stamps.parse(pa.array(["210314 10:30:05", "210315 10:30:05"]))
    with pytest.raises(WorldchatError, match="year of two digits"):
        stamps.better_order("a.csv")


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y %H:%M:%S.%f", "%m-%d-%y %I:%M:%S.%f %p", "%d %b %Y %H:%M:%S,%f"]
)
def test_random_times_are_read_back(spelling):
    draw = random.Random(spelling)
    start = datetime.datetime(1990, 1, 1)
    times = [start + datetime.timedelta(microseconds=draw.randrange(2 * 10**15)) for _ in range(500)]
    assert Stamps("auto").parse(pa.array([t.strftime(spelling) for t in times]))["time"].to_pylist() == times


def test_the_last_row_of_a_long_file_settles_the_order(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 100)
    logs = load_bytes(
        tmp_path, "time,speaker,text\n" + "03/04/2021 10:00,a,b\n" * 20 + "03/13/2021 10:00,a,c\n"
    )
    assert [(t.month, t.day) for t in logs.chat["time"].to_pylist()] == [(3, 4)] * 20 + [(3, 13)]


def test_one_stray_row_does_not_turn_the_order(tmp_path):
    rows = "13/03/2021 10:00,a,b\n" + "03/14/2021 10:00,a,b\n" * 3 + "03/04/2021 10:00,a,b\n"
    logs = load_bytes(tmp_path, "time,speaker,text\n" + rows, max_rejected=0.5)
    assert [t.day for t in logs.chat["time"].to_pylist()] == [4, 14, 14, 14]


def test_short_years_at_the_start_need_the_setting(tmp_path):
    content = "time,speaker,text\n21-04-03 10:00,a,b\n21-04-04 10:00,a,b\n"
    with pytest.raises(WorldchatError, match="year_first"):
        load_bytes(tmp_path, content)
    assert str(load_bytes(tmp_path, content, date_order="year_first").chat["time"][0])[:10] == "2021-04-03"


def test_times_of_day_start_on_the_given_date(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 30)
    clocks = ["23:59:50", "23:59:45", "00:00:04", "23:59:59", "9:00 pm", "03:00"]
    content = "time,speaker,text\n" + "".join(f"{clock},a,{n}\n" for n, clock in enumerate(clocks))
    with pytest.raises(WorldchatError, match="only the time of day"):
        load_bytes(tmp_path, content)
    chat = load({"path": tmp_path / "chat.csv", "date": "2021-03-04"}).chat.sort_by("text")
    assert [time.day for time in chat["time"].to_pylist()] == [4, 4, 5, 4, 5, 6]


def test_an_open_order_needs_the_setting(tmp_path):
    content = "time,speaker,text\n03/04/2021 10:00,a,b\n"
    with pytest.raises(WorldchatError, match=r"03/04/2021 10:00 .*input\.date_order"):
        load_bytes(tmp_path, content)
    assert load_bytes(tmp_path, content, date_order="month_first").chat["time"][0].as_py().month == 3
    assert len(load_bytes(tmp_path, content.replace("04", "03")).chat) == 1


@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kolkata"]
)
@pytest.mark.parametrize("newest_first", [False, True])
def test_a_year_of_local_stamps_comes_back_as_utc(zone, newest_first):
    seconds = 1_483_228_800 + np.cumsum(np.random.default_rng(0).integers(300, 1200, 42_000))
    seconds = seconds[::-1] if newest_first else seconds
    local = [
        datetime.datetime.fromtimestamp(s, ZoneInfo(zone)).replace(tzinfo=None) for s in seconds.tolist()
    ]
    clock = Clock(zone)
    parts = np.array_split(np.array(local, "datetime64[us]").astype(np.int64), 700)
    found = np.concatenate([clock.to_utc(part, np.zeros(len(part), bool))[0] for part in parts])
    assert (found == seconds * 10**6).all()


def test_clock_changes_with_lines_a_little_out_of_order(tmp_path):
    stamps = [
        "03-28 02:30:00",
        "10-31 02:30:05",
        "10-31 02:30:00",
        "10-31 02:00:00",
        "10-31 02:59:58",
        "10-31 02:00:03",
    ]
    content = "time,speaker,text\n" + "".join(f"2021-{stamp},a,{n}\n" for n, stamp in enumerate(stamps))
    chat = load_bytes(tmp_path, content, timezone="Europe/Berlin").chat.sort_by("text")
    expected = ["01:30:00", "00:30:05", "00:30:00", "01:00:00", "00:59:58", "01:00:03"]
    assert [str(time.time()) for time in chat["time"].to_pylist()] == expected
