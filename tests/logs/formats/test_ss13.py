import random

import pytest
from support.game_logs import write

from worldchat.config.inputs import Input
from worldchat.logs.discovery import list_files
from worldchat.logs.normalising import normalise

ROUND = "2021/03/04/round-157"
ANN, BO, CY = "Some Key/(Ann Lee)", "Other/(Bo Ray)", "Third[DC]/(monkey (173))"
BAR = "(Bar (120, 131, 2))"


def read(folder, files, **settings):
    write(folder, files)
    settings = Input(chat=[str(folder)], **settings)
    return normalise(list_files(settings), settings)


def rows(table, *columns):
    return [tuple(row.values()) for row in table.select(columns).to_pylist()]


def stamped(*lines):
    """Each line begins with its seconds after 18:00."""
    pairs = (line.split(" ", 1) for line in lines)
    return [f"[2021-03-04 18:{int(float(at) // 60):02}:{float(at) % 60:06.3f}] {body}" for at, body in pairs]


def test_each_form_of_speech_since_2018(tmp_path):
    lines = stamped(
        "0 Starting up round ID 157.",
        f'1 SAY: {ANN} "Help, it&#39;s &quot;maint&quot; (1,2,3)" {BAR}',
        f'2 GAME-SAY: {CY} (mob_3015) (DEAD) "boo : hoo" (Fore Hall (Port) (10,20,2))',
        f'3 GAME-OOC: {BO} "join 192.0.2.7:1337" (UNKNOWN (?, ?, ?))',
        '4 WHISPER: some_key/(Ann Lee) *mutters*, "psst" (Lavaland (5, 6, 5))',
        f'5 SAY: {ANN} "honk" FORCED by brain damage {BAR}',
        f'6 SAY: *no key*/(Poly) "Squawk" {BAR}',
        f'7 SAY: {BO} (telepathy to {ANN}) "hello" {BAR}',
        "8 SAY: Ann Lee/Some Key : as in 2017 :( (120,131,2)",
        f"9 EMOTE: {ANN} waves {BAR}",
        f'10 SAY: {ANN} "one',
    )
    logs = read(tmp_path, {f"{ROUND}/game.txt": [*lines, f' - two" {BAR}', "-censored(ip/cid)-"]})
    assert rows(logs.chat, "speaker", "channel", "recipient", "text", "x", "y") == [
        ("somekey", "say", None, 'Help, it\'s "maint" (1,2,3)', 120, 131),
        ("third", "dead", None, "boo : hoo", 10, 20),
        ("other", "ooc", None, "join [address]", None, None),
        ("somekey", "whisper", None, "psst", None, None),
        ("other", "telepathy", "somekey", "hello", 120, 131),
        ("somekey", "say", None, "as in 2017 :(", 120, 131),
        ("somekey", "say", None, "one two", 120, 131),
    ]
    assert set(logs.chat["world"].to_pylist()) == {"round-157"}
    assert [logs.names.of(name) for name in ("Some Key", "Ann Lee", "Poly")] == ["somekey", "somekey", "Poly"]
    assert logs.landmarks == [{"name": "Bar", "x": 120, "y": 131}]
    assert (logs.files[0].account.records, logs.files[0].account.skipped) == (13, 6)


def test_a_quote_in_a_characters_name_opens_no_speech(tmp_path):
    lines = stamped(
        '1 SAY: Ann "Doc" Lee/Some Key : say "hi"',
        '2 OOC: Ann "Doc/Some Key : brb',
        '3 SAY: Some Key/(Ann "Doc" Lee) : here',
        f'4 SAY: {BO} "and/or : fine" {BAR}',
    )
    assert rows(read(tmp_path, {f"{ROUND}/game.txt": lines}).chat, "speaker", "text") == [
        ("somekey", 'say "hi"'),
        ("somekey", "brb"),
        ("somekey", "here"),
        ("other", "and/or : fine"),
    ]


def test_a_day_of_2017_with_its_file_of_blows(tmp_path):
    day = ["", "Starting up. 22:00.00", "------", "[22:00:05]SAY: Ghost/Other : caf\xe9 \xff\x16time"]
    day += ["[22:00:06]SAY: Some Key/(ZAX) : beep", "[22:00:06]SAY: ZAX/Some Key : beep"]
    day += ["[22:00:07]SAY: chicken/ : Cluck!", "[22:00:08]OOC: (LOCAL) alien N/A (2)/Other : hi"]
    day += ["Starting up. 23:50.00", "[23:50:09]SAY: Other/(larva (5)) : (Hivemind) grow"]
    day += ["[00:10:00]SAY: Ann Lee/Some Key : late"]
    blows = ["Starting up. 22:00.00", "Starting up. 23:50.00"]
    link = "(<A HREF='?_src_=holder;adminplayerobservecoodjump=1;X=76;Y=67;Z=3'>JMP</a>)"
    blows += [f"[00:10:01]ATTACK: larva (5) (other) attacked Unknown (as Ann) (@somekey) with claws {link}"]
    folder = tmp_path / "2017/02-February"
    folder.mkdir(parents=True)
    (folder / "12-Sunday.log").write_bytes("\r\n".join(day).encode("cp1252"))
    logs = read(tmp_path, {"2017/02-February/12-Sunday Attack.log": blows})
    first, second = "2017-02-12 22:00:05", "2017-02-12 23:50:09"
    assert rows(logs.chat, "world", "speaker", "channel", "text") == [
        (first, "other", "dead", "café time"),
        (first, "somekey", "say", "beep"),
        (first, "other", "looc", "hi"),
        (second, "other", "hivemind", "grow"),
        (second, "somekey", "say", "late"),
    ]
    assert rows(logs.events, "world", "type", "participants", "x") == [
        (second, "fight", ["other", "somekey"], 76)
    ]
    assert str(logs.events["time"][0])[:19] == "2017-02-13 00:10:01"


def test_a_pattern_adds_events_in_their_round(tmp_path):
    lines = stamped(f'1 SAY: {ANN} "fire" {BAR}', "2 GAME: Explosion with size (1, 2, 3)")
    blast = {"regex": r"^Explosion.*\((?P<x>\d+), (?P<y>\d+)", "type": "blast"}
    logs = read(tmp_path, {f"{ROUND}/game.log": lines}, patterns=[blast])
    assert rows(logs.events, "type", "world", "x", "y") == [("blast", "round-157", 1, 2)]


def test_the_radio_counts_once_and_names_the_channel(tmp_path):
    radio = f'TCOMMS: {ANN} [Common] (spans: yell ) "Help!" (language: Galactic Common) {BAR}'
    files = {
        f"{ROUND}/game.log": stamped(
            f'1 SAY: {ANN} "help" {BAR}', f'9 SAY: {BO} "honk" FORCED by a spell {BAR}'
        ),
        f"{ROUND}/telecomms.log": stamped(
            f"1.02 {radio}",
            f"1.03 {radio}",
            f'5 TCOMMS: Supermatter [Engineering] "Danger" (language: Common) {BAR}',
            f'9 TCOMMS: {BO} [Common] "HONK" (language: Common) {BAR}',
            f'20 TELECOMMS: {BO} [Security] "only here" (language: Common) {BAR}',
        ),
    }
    logs = read(tmp_path, files)
    assert rows(logs.chat, "channel", "text") == [("radio common", "help"), ("radio security", "only here")]
    assert logs.files[1].account.duplicates == 3


def events_of(tmp_path, *lines):
    logs = read(
        tmp_path, {f"{ROUND}/attack.log": stamped(*(line.replace(" ", " ATTACK: ", 1) for line in lines))}
    )
    return [
        (time.minute * 60 + time.second, *rest)
        for time, *rest in rows(logs.events, "time", "type", "participants")
    ]


def test_only_harm_between_players_is_a_fight(tmp_path):
    assert events_of(
        tmp_path,
        f"0 {ANN} has shaken {BO} (NEWHP: 100)  {BAR}",
        f"1 {ANN} has attacked {ANN} with gauze (NEWHP: 100)  {BAR}",
        f"2 {ANN} has attacked *no key*/(carp) with toolbox (NEWHP: -200)  {BAR}",
        f"3 {ANN} has attacked [window] with toolbox {BAR}",
        f"100 {ANN} has been shot by {BO} with laser (NEWHP: 80)  {BAR}",
        f"130 {CY} (mob_7) punched {ANN} (NEWHP: 70)  {BAR}",
        f"161 {CY} (mob_7) threw and hit {ANN} with spear (NEWHP: 60)  {BAR}",
    ) == [(100, "fight", ["other", "somekey", "third"]), (161, "fight", ["third", "somekey"])]


DIED = f"{ANN} has died (BRUTE: 201, BURN: 0 {BAR}"


def blow(health, by=BO):
    return f"{by} has attacked {ANN} with the toolbox (INTENT: HARM) (NEWHP: {health})  {BAR}"


@pytest.mark.parametrize(
    ("lines", "killer"),
    [
        ([f"0 {blow(20)}", f"9 {DIED}"], "other"),
        ([f"0 {blow(-20)}", f"200 {DIED}"], "other"),
        ([f"0 {blow(20)}", f"200 {DIED}"], None),
        ([f"0 {blow(-90)}", f"1 {DIED}", f"1.01 {blow(-105, CY)}", f"5 {blow(-120)}"], "third"),
        ([f"0 {blow(50)}", f"5 {blow(-99, '*no key*/(carp)')}", f"6 {DIED}"], None),
        ([f"0 {blow(-90, CY)}", f"1 {blow(-100)}", f"2 {blow(-110, CY)}"], "other"),
    ],
)
def test_a_death_counts_once_and_is_blamed_on_the_fatal_blow(tmp_path, lines, killer):
    found = [event[1:] for event in events_of(tmp_path, *lines) if event[1] != "fight"]
    assert found == [("death", ["somekey"]), *([("kill", [killer, "somekey"])] if killer else [])]


def test_fights_equal_those_of_a_naive_search(tmp_path):
    chance = random.Random(0)
    blows = [(time, *chance.sample("abcdefgh", 2)) for time in sorted(chance.sample(range(3000), 200))]
    fights = []
    for time, *pair in blows:
        joined = [f for f in fights if any(time - then <= 30 and {*pair} & {*other} for then, *other in f)]
        fights = [f for f in fights if f not in joined] + [[(time, *pair), *(b for f in joined for b in f)]]
    expected = sorted((min(fight)[0], {player for _, *pair in fight for player in pair}) for fight in fights)
    found = events_of(tmp_path, *(f"{time} {a}/(A) has kicked {b}/(B)" for time, a, b in blows))
    assert [(time, set(party)) for time, _, party in found] == expected


def test_nothing_private_is_read_or_shown_even_by_a_greedy_pattern(tmp_path):
    private = [
        f"ACCESS: Login: {ANN} from 192.0.2.7-12345 || BYOND v513",
        f'GAME-ADMIN: SAY: {ANN} "SECRET" {BAR}',
        f'ADMINPRIVATE: ASAY: {ANN} "SECRET" {BAR}',
        "TOPIC: SECRET from 192.0.2.7",
    ]
    wrong = ["ADMIN: SECRET", f"ADMIN: HELP: {ANN}: SECRET", private[0]]
    game = stamped(f'0 SAY: {ANN} "hi" {BAR}', *(f"{n} {line}" for n, line in enumerate(private * 30)))
    files = {
        f"{ROUND}/game.log": [
            *game,
            " - SECRET",
            "SECRET",
            *(f"[2021-13-45 18:00:00.000] {x}" for x in wrong),
        ],
        f"{ROUND}/game.log.json": ['{"time": "2021-03-04 18:00:00", "speaker": "a", "text": "SECRET"}'],
        f"{ROUND}/secret/game.log": stamped(f'0 SAY: {ANN} "SECRET" {BAR}'),
        f"{ROUND}/runtime.log": stamped("0 SECRET"),
    }
    logs = read(tmp_path, files, patterns=[{"regex": "(?P<name>.+)", "type": "line"}])
    assert (len(logs.chat), rows(logs.events, "type", "name")) == (1, [("join", None)])
    assert [(file.account.format, file.account.rejected) for file in logs.files] == [("ss13", 0)] * 4
    shown = str([logs.notes, logs.warnings, [(file.facts, file.skipped_lines) for file in logs.files]])
    assert "SECRET" not in shown and "192.0" not in shown


@pytest.mark.parametrize(("health", "late"), [(-105, 9), (-20, 9), (-150, 400)])
def test_a_death_in_one_file_and_its_blows_in_another_count_once(tmp_path, health, late):
    blows = stamped(f"8 ATTACK: {blow(-20)}", f"{late} ATTACK: {blow(health)}")
    files = {
        f"{ROUND}/attack.log": blows,
        f"{ROUND}/game.log": stamped(f'0 SAY: {ANN} "hi"', f"10 GAME: {DIED}"),
    }
    logs = read(tmp_path, files)
    assert [event for event in rows(logs.events, "type", "name", "participants") if event[0] != "fight"] == [
        ("death", "player", ["somekey"]),
        ("kill", "toolbox", ["other", "somekey"]),
    ]
    assert min(file.account.skipped for file in logs.files) >= 0


def test_a_shove_is_a_fight(tmp_path):
    assert events_of(tmp_path, f"0 {ANN} has shoved {BO} (NEWHP: 100)  {BAR}") == [
        (0, "fight", ["somekey", "other"])
    ]


def test_marks_in_brackets_are_no_accounts(tmp_path):
    targets = [
        "space carp with fire axe (Wielded)",
        "drone (alpha) with fists",
        "carp with claws (bokey)",
        "Bo Ray(bokey)",
    ]
    lines = [
        f"[10:00:00]ACCESS: Login: {key} from 192.0.2.1-1234567890 || BYOND v511"
        for key in ("Ann Key", "bokey")
    ]
    lines += [
        f"[10:{n}0:00]ATTACK: Ann(annkey) attacked {target} (NEWHP: -120)"
        for n, target in enumerate(targets, 1)
    ]
    logs = read(tmp_path, {"2017/02-February/12-Sunday.log": lines})
    assert rows(logs.events, "type", "participants")[2:] == [
        ("fight", ["annkey", "bokey"]),
        ("death", ["bokey"]),
        ("kill", ["annkey", "bokey"]),
    ]


def test_sessions_orders_and_talk_with_admins(tmp_path):
    login = f"GAME-ACCESS: Login: {ANN} from 192.0.2.7-1234567890 || BYOND v515"
    lines = stamped(
        f"0 {login}",
        "1 ACCESS: Logout: *no key*/(Some Key)",
        f"1 {login}",
        f"2 ADMINPRIVATE: Ticket #1: {ANN}: spaced - heard by 1 non-AFK admins who have +BAN.",
        f"3 ADMINPRIVATE: PM: Ticket #1: {BO}->{ANN}: is 192.0.2.7-1234567890 you?",
        f"4 ADMINPRIVATE: {BO} has created a temporary 1 day role ban from 2 roles for Some Key. Roles: AI Reason: a",
        f"20 ADMINPRIVATE: {BO} has created a permanent server ban for Some Key. Reason: lied",
        f"20 ADMIN: {BO} kicked {ANN}.",
        f"20 ACCESS: Logout: {ANN}",
        f"40 ADMINPRIVATE: {BO} has created a permanent server ban for 192.0.2.7/1234567890. Reason: again",
        f"60 ADMINPRIVATE: {BO} has unbanned Some Key from the server.",
    )
    logs = read(tmp_path, {f"{ROUND}/game.log": lines})
    assert rows(logs.chat, "speaker", "channel", "recipient", "text") == [
        ("somekey", "admin", None, "spaced"),
        ("other", "admin", "somekey", "is [address]-[id] you?"),
    ]
    assert rows(logs.events, "type", "participants", "by", "reason") == [
        ("join", ["somekey"], None, None),
        ("ban", ["somekey"], "other", "lied"),
        ("leave", ["somekey"], None, None),
        ("pardon", ["somekey"], "other", None),
    ]
