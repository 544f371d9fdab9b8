"""Minecraft's chat, in the game's own form and in those of plugins."""

import pytest
from support.game_logs import everything, ingest, rows
from support.minecraft import DAY, LOGIN, info, minutes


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


def test_one_log_may_span_a_change_of_chat_plugin(tmp_path):
    bodies = [LOGIN, "<Mira> before", *["[Admin] Mira: after"] * 50]
    logs = ingest(tmp_path, {"server.log": [f"2012-03-04 10:00:00 [INFO] {body}" for body in bodies]})
    assert rows(logs.chat, "text") == ["before"] + ["after"] * 50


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
    "said", ["VIP Mira » hi", "Member | Mira: hi", "[18:00] <Mira> hi", "Island > Mira: hi"]
)
def test_a_rank_in_a_chat_box_needs_no_brackets(tmp_path, said):
    logs = ingest(tmp_path, {DAY: [info("18:00:00", f"[CHAT] {said}", "Render thread")]})
    assert rows(logs.chat, "speaker", "text") == [("Mira", "hi")]
