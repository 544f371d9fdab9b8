import datetime
import os

import pytest
from support.game_logs import everything, ingest, rows, write

from worldchat.errors import WorldchatError

DAY = "2020-04-12-1.log"
LOGIN = "Mira[/192.0.2.7:5000] logged in with entity id 7 at ([world]0.5, 64.0, 0.5)"


def info(clock, body, thread="Server thread"):
    return f"[{clock}] [{thread}/INFO]: {body}"


def test_every_generation_of_prefix(tmp_path):
    prefixes = [
        "2020-04-12 18:00:05 [INFO] ",
        "2020-04-12 18:00:05 [INFO] [Minecraft-Server] ",
        "2020-04-12 18:00:05 [Server thread/INFO]: ",
        "[2020-04-12 18:00:05] [Server thread/INFO]: ",
        "18:00:05 [INFO] ",
        ">\x1b[2K[18:00:05 INFO]: ",
        "[18:00:05] [Server thread/INFO]: [Not Secure] ",
        "[18:00:05] [Server thread/INFO] [minecraft/DedicatedServer]: ",
        "[18:00:05] [Server thread/INFO] (Minecraft) ",
        "[12Apr2020 18:00:05.120] [Server thread/INFO] [net.minecraft.server.MinecraftServer/]: ",
        "[12avr.2020 18:00:05.120] [Server thread/INFO] [net.minecraft.server.MinecraftServer/]: ",
    ]
    files = {f"2020-04-12-{n}.log": [f"{prefix}<Mira> form {n}"] for n, prefix in enumerate(prefixes)}
    said = rows(ingest(tmp_path, files).chat, "time", "speaker", "text")
    assert set(said) == {("2020-04-12 18:00:05", "Mira", f"form {n}") for n in range(len(prefixes))}


def test_ranks_nicknames_and_colours_leave_the_name(tmp_path):
    forms = [
        "<§cMira§r> hi: <b> c\x1b[m",
        "<[Admin] Mira> hi: <b> c",
        "<[Admin]Mira [AFK]> hi: <b> c",
        "<~Mira> hi: <b> c",
        "[world] <Owner Mira> hi: <b> c",
        "§x§f§f§0§0§0§0[VIP] Mira: hi: <b> c",
        "[G] [Mod] ~Mira » hi: <b> c",
        "Builder | Mira >> hi: <b> c",
        "<[0;31;22mMira[0;37;1m> hi: <b> c[m",
        "* Mira hi: <b> c",
    ]
    logs = ingest(tmp_path, {DAY: [info("18:00:05", form, "Async Chat Thread - #3") for form in forms]})
    assert rows(logs.chat, "speaker", "text") == [("Mira", "hi: <b> c")] * len(forms)


def test_plugin_chat_without_a_chat_thread_needs_a_known_player(tmp_path):
    bodies = [
        LOGIN,
        "[Shop] Enabling Shop v2",
        "[Admin] Mira: hello",
        "Mira: Opping Quill",
        "Loaded: 3 worlds",
    ]
    bodies += [
        "[Shop] Mira: bought rope",
        "[Auth] Mira: from 192.0.2.7",
        "[PLAYER_COMMAND] Mira: /home",
        "[Mira] all",
    ]
    logs = ingest(tmp_path, {"server.log": [f"2012-03-04 10:00:00 [INFO] {body}" for body in bodies]})
    assert rows(logs.chat, "speaker", "text") == [("Mira", "hello"), ("Mira", "all")]


def test_lookalikes_are_neither_chat_nor_events(tmp_path):
    bodies = [
        "<--[HERE]",
        "[Server] <Quill> forged",
        "[Server] Mira drowned",
        "[Rcon] Quill joined the game",
        "[Mira: Set own game mode to Creative Mode]",
        "Villager EntityVillager['Villager'/9, l='world', x=1.0] died, message: 'Villager was slain by Zombie'",
        "Named entity Wolf['Rex'/3] died: Rex was slain by Mira",
        "Villager was slain by Zombie",
        "Mira was kicked for floating too long!",
        "Mira died three times today",
        "Quill (/192.0.2.9:4) lost connection: Disconnected",
        "Quill [/192.0.2.9:4] lost connection",
        "/192.0.2.9:4 lost connection: Timed out",
        "com.mojang.authlib.GameProfile@1[id=<null>,name=Quill] (/192.0.2.9:4) lost connection: Disconnected",
        "[Dynmap] <init> ready",
        "*********",
        "* WARNING - OLD JAVA.",
        "* Please update it",
    ]
    lines = [
        info("18:00:00", LOGIN),
        *(info("18:05:00", body) for body in bodies),
        "\tat a.B.<init>(B.java:7)",
    ]
    logs = ingest(tmp_path, {DAY: [*lines, info("18:06:00", "<Mira> Can't keep up! Quill left the game")]})
    assert rows(logs.chat, "text") == ["Can't keep up! Quill left the game"]
    assert rows(logs.events, "type") == ["join"]
    assert logs.files[0].account.rejected == 0


def test_deaths_are_named_by_their_cause(tmp_path):
    causes = {
        "was slain by Zombie": "Zombie",
        "was slain by Wither Skeleton using [Quill's Bane]": "Wither Skeleton",
        "was shot by Quill using [Bow]": "player",
        "was slain by Somebody": "melee",
        "was blown up by Creeper": "Creeper",
        "blew up": "explosion",
        "drowned whilst trying to escape Drowned": "drowning",
        "tried to swim in lava to escape Blaze": "lava",
        "fell from a high place": "fall",
        "fell from a high place and fell out of the world": "void",
        "was impaled on a stalagmite": "fall",
        "was impaled by Drowned": "Drowned",
        "was killed by Witch using magic": "Witch",
        "was killed by magic": "magic",
        "was killed by [Thorny] trying to hurt Quill": "thorns",
        "was killed by [Intentional Game Design]": "bed",
        "was squashed by a falling anvil": "falling block",
        "was killed": "other",
        "died": "other",
    }
    lines = [
        info(
            "17:00:00",
            "UUID of player Quill is 076b1e9c-0000-4e84-b1c7-0638514aba2e",
            "User Authenticator #1",
        )
    ]
    logs = ingest(tmp_path, {DAY: lines + [info("18:00:00", f"System chat: Mira {said}") for said in causes]})
    events = rows(logs.events, "type", "name", "participants")
    assert [event for event in events if event[0] == "death"] == [
        ("death", c, ["Mira"]) for c in causes.values()
    ]
    assert [event[1:] for event in events if event[0] == "kill"] == [
        ("projectile", ["Quill", "Mira"]),
        ("thorns", ["Quill", "Mira"]),
    ]


def test_one_event_for_each_join_leave_and_crash(tmp_path):
    lines = [
        info("18:00:00", LOGIN),
        info("18:00:01", "Mira (formerly known as Mia) joined the game"),
        info("18:01:00", "Mira has made the advancement [Stone Age]"),
        info("18:02:00", "Mira lost connection: Timed out"),
        info("18:02:00", "Mira left the game"),
        info("18:03:00", LOGIN),
        info("18:03:00", "Mira joined the game"),
        info("18:04:00", "Mira left the game"),
        info("18:05:01", "Mira joined the game"),
        "[18:06:00] [Server thread/WARN]: Can't keep up! Is the server overloaded? Running 2001ms or 40 ticks behind",
        "[18:07:00] [Server thread/ERROR]: Encountered an unexpected exception",
        "[18:07:01] [Server thread/ERROR]: This crash report has been saved to: ./crash-reports/a.txt",
    ]
    events = rows(ingest(tmp_path, {DAY: lines}).events, "time", "type", "name")
    assert [(time[11:], *rest) for time, *rest in events] == [
        ("18:00:00", "join", None),
        ("18:01:00", "advancement", "Stone Age"),
        ("18:02:00", "reconnect", None),
        ("18:04:00", "leave", None),
        ("18:05:01", "join", None),
        ("18:06:00", "lag", None),
        ("18:07:00", "crash", None),
    ]


def test_a_reconnect_spans_files_and_their_copies(tmp_path):
    left = [info("23:59:50", "Mira left the game")]
    files = {DAY: left, "2020-04-12-1 copy.log": left, "2020-04-13-1.log": [info("00:00:20", LOGIN)]}
    assert rows(ingest(tmp_path, files).events, "time", "type") == [("2020-04-12 23:59:50", "reconnect")]


@pytest.mark.parametrize(("clock", "date"), [("21:00:00", "12"), ("19:59:58", "12"), ("09:00:00", "13")])
def test_latest_log_takes_the_earliest_date_that_fits(tmp_path, clock, date):
    dated = [info("08:00:00", "<Mira> old"), info("20:00:00", "Stopping server")]
    logs = ingest(tmp_path, {f"logs/{DAY}": dated, "logs/latest.log": [info(clock, "<Mira> new")]})
    assert rows(logs.chat, "time")[-1] == f"2020-04-{date} {clock}"
    assert f"2020-04-{date}" in logs.notes[0]


def test_a_folders_date_is_for_its_undated_file(tmp_path):
    files = {DAY: [info("08:00:00", "<Mira> old")], "latest.log": [info("09:00:00", "<Mira> new")]}
    logs = ingest(tmp_path, files, chat=[{"path": str(tmp_path), "date": "2020-05-01"}])
    assert rows(logs.chat, "time") == ["2020-04-12 08:00:00", "2020-05-01 09:00:00"]
    assert not logs.notes


def test_rotation_keeps_ids_and_adds_no_copies(tmp_path):
    old, lines = {DAY: [info("20:00:00", "<Mira> a")]}, [info(f"09:00:0{n}", f"<Mira> {n}") for n in range(3)]
    before = ingest(tmp_path, old | {"latest.log": lines})
    after = ingest(tmp_path, {"2020-04-13-1.log": lines})
    assert after.chat["id"] == before.chat["id"]


def test_a_lone_latest_log_warns_of_its_guess(tmp_path):
    (tmp_path / "latest.log").write_text(info("09:00:00", "<Mira> new"))
    os.utime(tmp_path / "latest.log", (1586700000, 1586700000))
    logs = ingest(tmp_path, {})
    assert rows(logs.chat, "time") == ["2020-04-12 09:00:00"]
    assert "date:" in logs.warnings[0]


def test_a_servers_folder_is_a_world(tmp_path):
    line = [info("09:00:00", "<Mira> hi")]
    files = {f"a/logs/{DAY}": line, "a/logs/2019/2019-01-01-1.log": line, f"b/{DAY}": line}
    logs = ingest(tmp_path, files | {"a/server.log": ["2012-03-04 10:00:00 [INFO] <Mira> hi"]})
    assert rows(logs.chat, "world") == ["a", "a", "a", "b"]


def test_secrets_reach_nothing(tmp_path):
    bodies = [
        LOGIN,
        "UUID of player Mira is 076b1e9c-0000-4e84-b1c7-0638514aba2e",
        "Mira issued server command: /login hunter2",
        "Mira issued server command: tell Quill hunter2",
        "Mira tried command: login hunter2",
        "Mira whispers hunter2 to Quill",
        "[Mira: Banned IP 192.0.2.7: hunter2]",
        "[Mira -> Quill] hunter2",
        "[SocialSpy] Mira: hunter2",
        "login hunter2<--[HERE]",
        "<Mira> /login hunter2",
        "Mira lost connection: Internal Exception: /192.0.2.7:5000",
    ]
    lines = [info("18:00:00", body) for body in bodies] + [info("25:00:00", LOGIN)]
    seen = everything(ingest(tmp_path, {DAY: lines}, max_rejected=1))
    assert "issued server command" in seen
    assert not [secret for secret in ("hunter2", "192.0.2", "076b1e9c") if secret in seen]


def test_a_backups_date_is_not_latest_logs(tmp_path):
    files = {DAY: [info("08:00:00", "<Mira> old")], "latest.log": [info("09:00:00", "<Mira> new")]}
    logs = ingest(tmp_path, {f"2020-06-01/{name}": lines for name, lines in files.items()})
    assert rows(logs.chat, "time")[-1] == "2020-04-12 09:00:00"


def test_one_log_may_span_a_change_of_chat_plugin(tmp_path):
    bodies = [LOGIN, "<Mira> before", *["[Admin] Mira: after"] * 50]
    logs = ingest(tmp_path, {"server.log": [f"2012-03-04 10:00:00 [INFO] {body}" for body in bodies]})
    assert rows(logs.chat, "text") == ["before"] + ["after"] * 50


def test_a_players_own_log_gives_each_line_once(tmp_path):
    lines = [
        info("18:00:00", "Starting integrated minecraft server version 1.19.2"),
        info("18:00:01", "Mira joined the game"),
        info("18:00:02", "<Mira> at home"),
        info("18:00:02", "[CHAT] <Mira> at home", "Render thread"),
        info("18:00:03", "Mira drowned"),
        info("18:00:03", "[System] [CHAT] Mira drowned", "Render thread"),
        info("18:05:00", "Connecting to 192.0.2.7, 25565", "Render thread"),
        info("18:05:01", "[CHAT] <Quill> welcome", "Render thread"),
        info("18:05:02", "[CHAT] Quill whispers to you: a secret", "Render thread"),
        info("18:05:03", "[System] [CHAT] Quill was slain by Zombie", "Render thread"),
        info("18:05:04", "[CHAT] <Brann> forged by a player called CHAT"),
    ]
    logs = ingest(tmp_path, {DAY: lines})
    assert rows(logs.chat, "speaker", "text") == [("Mira", "at home"), ("Quill", "welcome")]
    assert rows(logs.events, "type", "participants") == [
        ("join", ["Mira"]),
        ("death", ["Mira"]),
        ("death", ["Quill"]),
    ]
    assert "secret" not in everything(logs)


def minutes(bodies, thread="Server thread"):
    """Joins of Mira and Quill, and then a line a minute."""
    joins = [info("17:00:00", LOGIN), info("17:00:00", "Quill joined the game")]
    return joins + [info(f"{18 + n // 60}:{n % 60:02}:00", body, thread) for n, body in enumerate(bodies)]


def told(logs):
    return rows(logs.events, "type", "name", "participants")[2:]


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


def test_what_only_names_a_player_is_no_event_of_theirs(tmp_path):
    bodies = [
        "Mira's wolf was slain by Zombie",
        "Mira nearly drowned",
        "[Quill] Mira drowned",
        "Mira_2 [x] drowned",
    ]
    bodies += [
        "[Quill] Mira was kicked",
        "Quill said that Mira drowned",
        "Mira was healed by Quill",
        "[Towns] Quill kicked Mira from the town",
        "Mira was kicked from the party by Quill",
        "Warned Mira: spam",
    ]
    logs = ingest(
        tmp_path, {DAY: minutes([*bodies, "* Mira drowned", "* Brann hugs Mira hard", "<Mira> what?are &c"])}
    )
    assert told(logs) == []
    assert rows(logs.chat, "speaker", "text") == [
        ("Quill", "Mira drowned"),
        ("Quill", "Mira was kicked"),
        ("Mira", "drowned"),
        ("Brann", "hugs Mira hard"),
        ("Mira", "what?are &c"),
    ]


def test_deaths_in_a_plugins_words(tmp_path):
    said = {
        "Mira drowned!": ("drowning", None),
        "Mira was brutally murdered by Quill with a spoon": ("player", "Quill"),
        "[PvP] Quill has slain Mira using Excalibur": ("player", "Quill"),
        "Mira got eaten by a zombie.": ("Zombie", None),
        "Mira was hugged by a Creeper": ("Creeper", None),
        "Mira died to Quill": ("player", "Quill"),
        "Mira fell to their death": ("fall", None),
        "[DeathMessages] Mira forgot to eat": ("other", None),
        "☠ Mira took a bath in lava": ("lava", None),
        "Mira was doomed to fall by Quill": ("fall", "Quill"),
        "Mira was blown up by Mira": ("player", None),
        "Mira was struck by lightning whilst fighting Quill": ("lightning", "Quill"),
        "Mira was poked to death by a sweet berry bush while trying to escape Quill": ("berry bush", "Quill"),
        "Mira went off with a bang due to a firework fired from [Mira's] by Quill": ("firework", "Quill"),
        "Mira was shot by Quill from 32 blocks away": ("player", "Quill"),
        "Mira was slain by Quill's Iron Sword": ("player", "Quill"),
        "Mira was slain by Quill's wolf": ("melee", None),
        "Mira was slain by Rex using [Made by Quill]": ("melee", None),
        "Quill beat Mira to death with a stick": ("player", "Quill"),
        "PvP » Mira was knocked off a cliff by Quill": ("player", "Quill"),
        "Mira killed by Quill with a bow.": ("player", "Quill"),
        "A creeper blew up Mira!": ("Creeper", None),
        "Mira fell into the void": ("void", None),
    }
    expected = []
    for cause, killer in said.values():
        expected += [("death", cause, ["Mira"])] + [("kill", [killer, "Mira"])] * bool(killer)
    lines = [
        *minutes(said),
        info("20:00:00", "Mira drowned"),
        info("20:00:00", "[Graves] Mira died at 3, 64, 9"),
    ]
    found = told(ingest(tmp_path, {DAY: lines}))
    assert [event[::2] if event[0] == "kill" else event for event in found] == [*expected, expected[0]]


def test_a_mods_own_words_to_all_players_are_taken_for_deaths_and_said_to_be(tmp_path):
    bodies = ["Mira was not rescued in time", "Mira went to bed", "Mira has 3 experience levels"]
    lines = [line.replace("INFO]:", "INFO] [minecraft/DedicatedServer]:") for line in minutes(bodies)]
    logs = ingest(tmp_path, {DAY: [*lines, "[19:00:00] [Server thread/INFO] [atlas]: Mira lost the map"]})
    assert told(logs) == [("death", "other", ["Mira"])]
    assert "taken for a death in 1 line" in logs.notes[0]


def test_orders_say_who_gave_them_and_why(tmp_path):
    said = {
        "Kicked Mira: no: more": ("kick", "Console", "no: more"),
        "[Quill: Kicked Mira from the game: 'afk']": ("kick", "Quill", "afk"),
        "Quill: Kicking Mira": ("kick", "Quill", None),
        "Player Quill kicked Mira for caps.": ("kick", "Quill", "caps"),
        "Mira was kicked by an operator": ("kick", None, None),
        "[[Mod] Quill: Banned player Mira]": ("ban", "Quill", None),
        "[Rcon: Banned Mira: same as 192.0.2.7]": ("ban", "Console", "same as [address]"),
        "Player Quill temporarily banned Mira for 2 days 3 hours: x-ray.": ("ban", "Quill", "x-ray"),
        "Bans » Quill IP-banned Mira for stealing from the town": ("ban", "Quill", "stealing from the town"),
        "[Quill: Unbanned Mira]": ("pardon", "Quill", None),
        "Player Console unbanned Mira": ("pardon", "Console", None),
        "Quill has muted player Mira for 10 minutes.": ("mute", "Quill", None),
        "Quill tempmuted Mira for 5m for 'ads'": ("mute", "Quill", "ads"),
    }
    others = ["Banned IP 192.0.2.7: spam", "Mira (/192.0.2.7:4) lost connection: You are banned"]
    logs = ingest(tmp_path, {DAY: minutes([*said, *others])})
    assert rows(logs.events, "type", "by", "reason")[2:] == list(said.values())
    assert rows(logs.events, "participants")[2:] == [["Mira"]] * len(said) and not len(logs.chat)


@pytest.mark.parametrize(
    ("order", "shown", "kind"),
    [
        ("[Quill: Banned Mira: lava]", "You are banned from this server.", "ban"),
        ("[Quill: Banned Mira: lava]", "Kicked by admin", "ban"),
        ("[Quill: Kicked Mira: lava]", "lava, next time you get banned", "kick"),
    ],
)
def test_one_order_is_one_event_and_no_reconnect(tmp_path, order, shown, kind):
    bodies = [f"Mira lost connection: {shown}", order, "Mira left the game"]
    lines = [*minutes([]), *(info("18:00:00", body) for body in bodies), info("18:00:30", LOGIN)]
    assert rows(ingest(tmp_path, {DAY: lines}).events, "type", "by", "reason")[2:] == [
        ("leave", None, None),
        (kind, "Quill", "lava"),
        ("join", None, None),
    ]


def test_a_reason_that_is_logged_as_an_object_is_its_words(tmp_path):
    style = "siblings=[], style=Style{hasParent=false, color=null}}"
    said = {
        f"TextComponent{{text='Kicked, it's late.', {style}": "Kicked, it's late.",
        f"TextComponent{{text='', siblings=[TextComponent{{text='Kicked', {style}]}}": "Kicked",
        f"TranslatableComponent{{key='disconnect.kicked', args=[], {style}": "disconnect.kicked",
        "translation{key='disconnect.kicked', args=[]}": "disconnect.kicked",
        "literal{Kicked for spam}[style={color=red}]": "Kicked for spam",
    }
    logs = ingest(tmp_path, {DAY: minutes(f"Mira lost connection: {reason}" for reason in said)})
    assert list(filter(None, rows(logs.events, "reason"))) == list(said.values())


def test_a_joins_place_is_no_part_of_its_id(tmp_path):
    joined = info("18:00:00", "Mira joined the game")
    plain = ingest(tmp_path / "a/x", {DAY: [joined]})
    placed = ingest(tmp_path / "b/x", {DAY: [joined, info("18:00:00", LOGIN.replace("0.5)", "-7.25)"))]})
    assert rows(placed.events, "id", "x", "y") == [(plain.events["id"][0].as_py(), 0.5, -7.25)]


START = info("16:00:00", "Starting minecraft server version 1.20.1")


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


def test_a_rank_in_angle_brackets_is_no_player_but_one_who_addresses_another_is(tmp_path):
    bodies = [
        "<VIP> Mira: hi",
        "<<Mod> Quill> hi",
        "<Mira <3> hi",
        "<Brann> Mira: hi",
        "<Brann> well?",
        "<<< x >>> y",
    ]
    files = {DAY: minutes(bodies), "2020-04-13-1.log": [info("00:10:00", "<VIP> [Red] Quill: hi")]}
    assert rows(ingest(tmp_path, files).chat, "speaker", "text") == [
        *[(name, "hi") for name in ("Mira", "Quill", "Mira")],
        ("Brann", "Mira: hi"),
        ("Brann", "well?"),
        ("Quill", "hi"),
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


def test_question_marks_colour_as_section_signs_do_and_real_ones_stay(tmp_path):
    said = {
        "<§6Mira§r> what?are you?a bot ?5": "what?are you?a bot ?5",
        "<§c[Mod] §6§lMira§r> §fwhy?§r": "why?",
        "<Red §6Mira§r> is it 5?6": "is it 5?6",
        "§7[§aVIP§7]§6Mira§f: §fok?": "ok?",
        "* §6Mira§r asks who?r you": "asks who?r you",
    }
    lines = [info("18:00:00", body, "Async Chat Thread - #1") for body in said]
    lines += [
        info("18:01:00", "§6Quill§r joined the game"),
        info("18:02:00", "§6Mira§r was slain by §cQuill§r"),
    ]
    for sign in "§?":
        logs = ingest(tmp_path, {DAY: [line.replace("§", sign) for line in lines]})
        assert rows(logs.chat, "speaker", "text") == [("Mira", text) for text in said.values()]
        assert rows(logs.events, "participants") == [["Quill"], ["Mira"], ["Quill", "Mira"]]


def test_forges_months_in_other_languages(tmp_path):
    dates = ["05juil.2023", "05июл.2023", "057月2023", "05lip2023", "05März2023", "05Sept2023"]
    lines = [f"[{date} 10:00:00.100] [Server thread/INFO] [minecraft/A]: <Mira> hi" for date in dates]
    assert [time[5:10] for time in rows(ingest(tmp_path, {"latest.log": lines}).chat, "time")] == [
        "03-05",
        *["07-05"] * 4,
        "09-05",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "12:00:06 [INFO] [Mira] <-> ServerConnector [lobby] has connected",
        "[12:00:05 INFO]: [connected player] Mira (/192.0.2.1:5000) has connected",
    ],
)
def test_a_proxys_log_is_named_as_such(tmp_path, line):
    with pytest.raises(WorldchatError, match=r"proxy\.log: it is a proxy's log"):
        ingest(tmp_path, {"proxy/proxy.log": [line]})
    logs = ingest(tmp_path, {f"lobby/{DAY}": minutes(["[Mira] <-> ServerConnector"])})
    assert rows(logs.chat, "world") == ["lobby"] and "proxy's log" in logs.warnings[0]


def test_chat_threads_take_any_rank_but_no_remark(tmp_path):
    chat = [
        "Mayor Mira: hi",
        "✦ VIP ✦ Mira ➟ hi",
        "«Mod» Mira: hi",
        "[Boss] Mira ? hi",
        "Red | Mira - hi",
        "Mira：hi",
        "[Spyglass] [High Commander] Mira: hi",
        "Ford [Knight] #Brann [Duel] » hi",
        "Brann: hi",
    ]
    others = [
        "[Spy] Mira: no",
        "From Mira: no",
        "Mira tried to swear: no",
        "Could not pass event: no",
        "Usage: no",
        "[Mira -> Quill] - no",
        "Mira | /login no",
    ]
    logs = ingest(tmp_path, {DAY: minutes(chat + others, "Async Chat Thread - #1")})
    assert rows(logs.chat, "speaker", "text") == [("Mira", "hi")] * 7 + [("Brann", "hi")] * 2


def test_a_chat_box_has_a_plugins_chat_only_where_it_lacks_the_games(tmp_path):
    bodies = [
        "[CHAT] Guild > [VIP] Mira [GM]: hi",
        "[CHAT] Tip: vote daily",
        "[CHAT] Top Score: high",
        "[CHAT] Streak: 3",
        "[System] [CHAT] * Mira is now AFK: lunch",
        "[CHAT] From [VIP] Mira: psst",
        "[CHAT] Guild > Mira joined.",
    ]
    bodies += ["Connecting to b.example, 25565", "[CHAT] <Quill> hi", "[CHAT] default: Mira, Quill"]
    logs = ingest(tmp_path, {DAY: [info("18:00:00", body, "Client thread") for body in bodies]})
    assert rows(logs.chat, "speaker", "channel") == [("Mira", "guild"), ("Quill", "everyone")]
    assert "psst" not in everything(logs)


@pytest.mark.parametrize(
    ("changed", "zone", "date"),
    [
        ("2020-04-20 20:00:30", "UTC", "20"),
        ("2020-04-21 00:00:30", "America/New_York", "21"),
        ("2020-04-20 11:17:00", "UTC", "13"),
        ("2020-04-01 20:00:00", "UTC", "13"),
    ],
)
def test_the_files_time_dates_it_only_where_it_fits(tmp_path, changed, zone, date):
    write(tmp_path, {DAY: [info("21:00:00", "<Mira> old")], "latest.log": [info("20:00:00", "<Mira> new")]})
    seconds = datetime.datetime.fromisoformat(f"{changed}Z").timestamp()
    os.utime(tmp_path / "latest.log", (seconds, seconds))
    assert rows(ingest(tmp_path, {}, timezone=zone).chat, "time")[1][8:10] == date


def test_debug_logs_add_nothing(tmp_path):
    old, new = [info("04:00:00", LOGIN)], [info("03:00:00", "Mira drowned"), info("03:00:09", "<Mira> oops")]
    files = {DAY: old, "2020-04-15-1.log": [info("09:00:00", "Done")], "latest.log": new}
    logs = ingest(tmp_path, files | {"debug.log": new, "debug-1.log": old})
    assert rows(logs.events, "time") == ["2020-04-12 04:00:00", "2020-04-16 03:00:00"]
    assert len(logs.chat) == 1


def test_the_next_number_of_a_day_may_begin_after_its_midnight(tmp_path):
    files = {DAY: [info("23:57:00", "<Mira> a")], "2020-04-12-2.log": [info("00:02:00", "<Mira> b")]}
    assert rows(ingest(tmp_path, files).chat, "time") == ["2020-04-12 23:57:00", "2020-04-13 00:02:00"]


def test_a_player_who_is_away_can_be_banned_and_a_threat_is_no_ban(tmp_path):
    bodies = ["Player Quill banned Brann for: spam", "Mira lost connection: Kicked, and you will be banned"]
    found = [event[::2] for event in told(ingest(tmp_path, {DAY: minutes(bodies)})) if event[0] != "leave"]
    assert found == [("ban", ["Brann"]), ("kick", ["Mira"])]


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


@pytest.mark.parametrize(
    "said", ["VIP Mira » hi", "Member | Mira: hi", "[18:00] <Mira> hi", "Island > Mira: hi"]
)
def test_a_rank_in_a_chat_box_needs_no_brackets(tmp_path, said):
    logs = ingest(tmp_path, {DAY: [info("18:00:00", f"[CHAT] {said}", "Render thread")]})
    assert rows(logs.chat, "speaker", "text") == [("Mira", "hi")]
