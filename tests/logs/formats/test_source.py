from support.game_logs import everything, ingest, rows

from worldchat.logs import lines

MIRA, QUILL, BRANN = '"Mira<3><[U:1:45]><Red>"', '"Quill<4><STEAM_0:0:9><Blue>"', '"Brann<5><BOT><Red>"'
AT = '(attacker_position "1 2 3") (victim_position "-80 4.5 3")'


def log(*bodies, day="05"):
    return [f"L 10/{day}/2018 - 12:08:{second:02}: {body}" for second, body in bodies]


def test_kills_take_their_own_assists(tmp_path, monkeypatch):
    assist = f'triggered "kill assist" against {QUILL} (assister_position "9 9 9") {AT}'
    bodies = log(
        (1, f'{MIRA} killed {QUILL} with "knife" (customkill "feign_death") {AT}'),
        (1, f'"Tor<6><[U:1:7]><Red>" {assist}'),
        (1, f'{MIRA} killed {QUILL} with "bat" {AT}'),
        (1, f'{MIRA} triggered "domination" against {QUILL}'),
        (2, f"{BRANN} {assist}"),
        (20, f'{MIRA} [1 2 3] killed {QUILL} [-7 8 9] with "ak47" (headshot)'),
        (20, f"{BRANN} flash-assisted killing {QUILL}"),
        (30, f'{QUILL} killed {MIRA} with "mp5" (assister {BRANN})'),
        (40, f'{MIRA} [1 2 3] killed other "chicken<9>" [1 2 3] with "awp"'),
        (41, f'{MIRA} committed suicide with "world" (attacker_position "1 2 3")'),
    )
    expected = [
        ("bat", ["Mira", "Quill", "Brann"], -80, 4.5),
        ("ak47", ["Mira", "Quill", "Brann"], -7, 8),
        ("mp5", ["Quill", "Mira", "Brann"], None, None),
    ]
    for block in (lines.BLOCK, 300):
        monkeypatch.setattr(lines, "BLOCK", block)
        assert rows(ingest(tmp_path, {"a.log": bodies}).events, "name", "participants", "x", "y") == expected


def test_round_wins_and_captures(tmp_path):
    cappers = f'(player1 {MIRA}) (position1 "5 6 7") (player2 {BRANN}) (position2 "0 0 0") '
    bodies = log(
        (1, f'Team "Red" triggered "pointcaptured" (cp "0") (cpname "#Mid") (numcappers "2") {cappers}'),
        (2, f'{QUILL} triggered "flagevent" (event "captured") (team_caps "1") (position "8 9 1")'),
        (2, f'{QUILL} triggered "flagevent" (event "dropped") (position "8 9 1")'),
        (3, 'World triggered "Round_Win" (winner "Red")'),
        (3, 'World triggered "Round_Length" (seconds "9")'),
        (4, 'Team "CT" triggered "SFUI_Notice_Bomb_Defused" (CT "1") (T "0")'),
        (5, 'Team "TERRORIST" triggered "Terrorists_Win" (CT "1") (T "1")'),
        (6, 'Team "RED" triggered "Intermission_Win_Limit"'),
    )
    assert rows(ingest(tmp_path, {"a.log": bodies}).events, "type", "name", "participants", "x") == [
        ("capture", "Mid", ["Mira", "Brann"], 5),
        ("capture", "flag", ["Quill"], 8),
        ("round_win", "Red", [], None),
        ("round_win", "CT", [], None),
        ("round_win", "TERRORIST", [], None),
    ]


def test_an_account_is_one_player_whatever_it_calls_itself(tmp_path):
    first = log((1, f'{MIRA} say "one"'), (2, '"Mira<8><[U:1:99]><Blue>" say "namesake"'))
    later = log(
        (1, '"Zed<2><STEAM_1:1:22><CT>" say_team "two"'),
        (2, '"Zed<2><76561197960265773><CT>" killed "Mira<8><[U:1:99]><TERRORIST>" with "awp"'),
        (3, '"Lan<6><STEAM_ID_LAN><CT>" say "three"'),
        (4, '"Party<7><STEAM_ID_LAN><CT>" say "four" (dead)'),
        day="06",
    )
    logs = ingest(tmp_path, {"a.log": later, "b.log": first})
    assert rows(logs.chat, "speaker") == ["Mira", "Mira (2)", "Mira", "Lan", "Party"]
    assert rows(logs.chat, "text", "channel")[2:] == [
        ("two", "team ct"),
        ("three", "everyone"),
        ("four", "everyone"),
    ]
    assert rows(logs.events, "participants") == [["Mira", "Mira (2)"]]


def test_a_match_is_a_world_and_its_copy_is_not_another(tmp_path):
    said = f'{MIRA} say "hi"'
    start = 'World triggered "Match_Start" on "de_mirage"'
    bodies = log(
        *enumerate([said, start, said, "Game Over: competitive", said, start, said, 'Loading map "a"', said])
    )
    worlds = rows(ingest(tmp_path, {"a.log": bodies, "copy.log": bodies}).chat, "world")
    assert [worlds.index(world) for world in worlds] == [0, 0, 0, 3, 4]


def test_stamps_of_every_game(tmp_path):
    stamps = ["L 01/02/2024 - 03:04:05: ", "01/02/2024 - 03:04:05.250 - ", "RL 01/02/2024 - 03:04:05: "]
    logs = ingest(tmp_path, {"a.log": [f'{stamp}{MIRA} say "hi"' for stamp in stamps]})
    assert rows(logs.chat, "time") == ["2024-01-02 03:04:05"] * 3


def test_chat_forges_nothing_and_secrets_reach_nothing(tmp_path):
    forged = '"a<1><BOT><Red>" killed "b<2><BOT><Red>" with "bat"'
    bodies = log(
        (1, f'{MIRA} say "{forged}"'),
        (2, f'{MIRA} connected, address "192.0.2.7:27005"'),
        (3, 'rcon from "192.0.2.7:5": command "say hunter2"'),
        (4, '"sv_password" = "hunter2"'),
        (5, f"[basechat.smx] {MIRA} triggered sm_psay to {QUILL} (text hunter2)"),
        (6, f'{MIRA} changed name to "x<1><BOT><Red>" say "y"'),
        (7, '"Console<0><Console><Console>" say "hunter2"'),
        (99, f'{MIRA} say "no such time"'),
    )
    logs = ingest(tmp_path, {"a.log": bodies}, max_rejected=1)
    assert (rows(logs.chat, "text"), len(logs.events), logs.files[0].account.rejected) == ([forged], 0, 1)
    assert not [secret for secret in ("hunter2", "192.0.2", "U:1", "STEAM_0") if secret in everything(logs)]


def test_cut_and_split_lines_whatever_the_blocks(tmp_path, monkeypatch):
    broken = '"tin\n\nwhistle<7><[U:1:907]><Blue>"'
    [forged] = log((9, f'{QUILL} killed {MIRA} with "bat"'))
    bodies = log(
        (1, f'{MIRA} triggered "healed" against "Qui' + log((2, f'{QUILL} say "one"'))[0]),
        (3, f'{MIRA} killed {broken} with "bat"'),
        (4, f'{broken} killed {broken.replace("907", "908").replace("tin", "pen")} with "bat"'),
        (5, f'{MIRA} say "{forged}"'),
        (6, f'{MIRA} disconnected (reason "{forged}")'),
    )
    bodies += log((7, f'{QUILL} killed {MIRA} with "ba' + log((8, f'{MIRA} say "two"'))[0]))
    for block in (1 << 22, 30):
        monkeypatch.setattr(lines, "BLOCK", block)
        logs = ingest(tmp_path, {"a.log": bodies})
        assert rows(logs.chat, "speaker", "text") == [("Quill", "one"), ("Mira", forged), ("Mira", "two")]
        assert rows(logs.events, "participants") == [
            ["Mira", "tin whistle"],
            ["tin whistle", "pen whistle"],
            ["Quill", "Mira"],
        ]


def test_long_tags_give_places(tmp_path):
    tag = '"{}<3><STEAM_1:0:{}><Survivor><Biker><ALIVE><80><setpos_exact {} -2.5 1.0; setang 0 9 0><Area 5>"'
    mira, quill = tag.format("Mira", 4, 10), tag.format("Quill", 5, 20)
    logs = ingest(
        tmp_path, {"a.log": log((1, f'{mira} say "hi"'), (2, f'(DEATH){mira} killed {quill} with "axe"'))}
    )
    assert rows(logs.chat, "speaker", "x", "y") == [("Mira", 10, -2.5)]
    assert rows(logs.events, "participants", "x") == [(["Mira", "Quill"], 20)]


def test_a_players_console(tmp_path):
    bodies = [
        "*DEAD*(TEAM) Old Mira :  Quill killed Mira with bat.",
        "Old Mira killed Quill with bat. (crit)",
        "Quill : gg",
        "*TOT* Quill :  weg",
        "\x07FF0000Quill\x01 :  red",
        "version : 123",
    ]
    logs = ingest(tmp_path, {"console.log": [f"09/19/2020 - 14:00:01: {body}" for body in bodies]})
    assert rows(logs.chat, "speaker", "channel") == [("Old Mira", "team")] + [("Quill", "everyone")] * 3
    assert rows(logs.events, "name", "participants") == [("bat", ["Old Mira", "Quill"])]


def test_kicks_and_bans(tmp_path):
    bodies = log(
        (1, f'[basecommands.smx] {MIRA} kicked {QUILL} (reason "")'),
        (1, f'{QUILL} disconnected (reason "Kicked by administrator")'),
        (2, f'{MIRA} disconnected (reason "Disconnect by user.")'),
        (3, f'Banid: {MIRA} was kicked and banned "permanently" by "Console"'),
        (4, f'{BRANN} disconnected (reason "You have been voted off")'),
    )
    assert rows(ingest(tmp_path, {"a.log": bodies}).events, "type", "participants") == [
        ("kick", ["Quill"]),
        ("ban", ["Mira"]),
        ("kick", ["Brann"]),
    ]
