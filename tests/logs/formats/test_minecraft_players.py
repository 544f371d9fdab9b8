"""Who Minecraft's players are, among ranks, nicknames, pets and programs."""

import pytest
from support.game_logs import ingest, rows
from support.minecraft import DAY, LOGIN, info, minutes, told

START = info("16:00:00", "Starting minecraft server version 1.20.1")


def test_affixes_and_lost_colour_codes_are_read_around_a_known_name(tmp_path):
    shown = [
        "Red Mira",
        "Mira [AFK]",
        "Red | Mira",
        "[Lv:3] Mira ★",
        "☠ Mira",
        "Red » Mira",
        "RedMira",
        "Игрок_Mira",
        "&#ffaa00Mira",
        "Mira the Bold",
        "Mira afk",
        "?cMira?r",
        "&4Mira",
    ]
    forms = ("<{}> hi", "{} was slain by [Blue] Quill using [Axe]", "{} has made the advancement [Tree]")
    bodies = [form.format(name) for name in shown for form in forms]
    logs = ingest(tmp_path, {DAY: minutes([*bodies, "* Red Mira hi", "* Mira [AFK] hi", "[Red Mira] hi"])})
    assert rows(logs.chat, "speaker", "text") == [("Mira", "hi")] * (len(shown) + 3)
    each = [
        ("death", "player", ["Mira"]),
        ("kill", "melee", ["Quill", "Mira"]),
        ("advancement", "Tree", ["Mira"]),
    ]
    assert told(logs) == each * len(shown)


def test_names_are_checked_against_the_logins_since_the_servers_start(tmp_path):
    first = [START, info("17:00:00", LOGIN), info("17:00:00", "Bobcat joined the game")]
    first += [
        info("17:30:00", LOGIN.replace("Mira", "Quill")),
        info("17:30:00", "<VIP> Quill joined the game"),
    ]
    bodies = ["Rex was slain by Zombie", "<Error> no such sound", "<VIP> Quill: hi", "<Bobcat> hi"]
    bodies += ["<MiraMOD> hi", "<VIP> Quill drowned", "[Quill: Banned Brann]"]
    logs = ingest(
        tmp_path,
        {DAY: [*first, *minutes(bodies)[2:]], "2020-04-13-1.log": minutes(["Tom starved to death"])[2:]},
    )
    assert rows(logs.chat, "speaker", "text") == [("Quill", "hi"), ("Mira", "hi"), ("Mira", "hi")]
    assert rows(logs.events, "type", "participants") == [
        ("join", ["Mira"]),
        ("join", ["Quill"]),
        ("death", ["Quill"]),
        ("ban", ["Brann"]),
    ]


@pytest.mark.parametrize("name", ["Reason", "Error", "Chat", "Spy", "Party", "Wolf"])
def test_a_player_may_have_a_name_that_programs_write(tmp_path, name):
    lines = [info("17:00:00", LOGIN.replace("Mira", name)), info("17:01:00", f"{name} drowned")]
    lines += [
        info("18:00:00", form.format(name), "Async Chat Thread - #1")
        for form in ("<{}> a", "{}: b", "* {} c")
    ]
    logs = ingest(tmp_path, {DAY: [*lines, info("18:01:00", "<Warning> d")]})
    assert rows(logs.chat, "speaker") == [name] * 3 + ["Warning"]
    assert rows(logs.events, "participants") == [[name]] * 2


@pytest.mark.parametrize("command", ["nick set Tee", "nickname <red>Tee", "cmi nick Tee", "nick mi Tee"])
def test_each_command_for_a_nickname(tmp_path, command):
    logs = ingest(tmp_path, {DAY: minutes([f"Mira issued server command: /{command}", "<Tee> hi"])})
    assert rows(logs.chat, "speaker") == ["Mira"]


def test_a_name_that_logs_in_is_no_rank_before_another(tmp_path):
    files = {
        "2020-04-11-1.log": [info("09:00:00", f"Dark{LOGIN}")],
        DAY: minutes(["<DarkMira> a", "<.Mira> b"]),
    }
    assert rows(ingest(tmp_path, files).chat, "speaker") == ["DarkMira", ".Mira"]
