"""Minecraft's events: deaths, sessions and moderators' orders."""

import pytest
from support.game_logs import ingest, rows
from support.minecraft import DAY, LOGIN, info, minutes, told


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


def test_a_player_who_is_away_can_be_banned_and_a_threat_is_no_ban(tmp_path):
    bodies = ["Player Quill banned Brann for: spam", "Mira lost connection: Kicked, and you will be banned"]
    found = [event[::2] for event in told(ingest(tmp_path, {DAY: minutes(bodies)})) if event[0] != "leave"]
    assert found == [("ban", ["Brann"]), ("kick", ["Mira"])]
