"""The games' format files against their own samples, a user's own file, and other programs' stamps."""

import pytest
from support.game_logs import everything, ingest, rows, write

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.discovery import list_files
from worldchat.logs.formats import FORMATS
from worldchat.logs.formats.format_files import GAMES, game_file
from worldchat.logs.normalising import normalise
from worldchat.logs.parsing import Cache

NAMES = sorted(path.stem for path in GAMES.iterdir())
PLAIN = [name for name in NAMES if not FORMATS[name]]
OWN = r"""stamp: '\[(?P<time>[^\]]+)\] '
terms:
  name: '\w+'
  rooms: {everyone: says|shouts, guild: tells the guild}
patterns:
  - regex: '^(?P<speaker>{name}) (?P<channel>{rooms}): (?P<text>.*)'
    sample: '[2021-04-03 10:00] Mira shouts: hi'
    gives: {speaker: Mira, channel: everyone, text: hi}
  - regex: '^(?P<victim>{name}) fell to (?P<killer>{name})'
    type: kill
"""
LOG = ["[2021-04-03 10:00] Zoë tells the guild: Tor fell to Zoë", "[2021-04-03 10:01] Tor fell to Zoë"]


@pytest.mark.parametrize("game", NAMES)
def test_each_pattern_gives_what_its_sample_says(tmp_path, game):
    patterns = game_file(game).patterns
    assert all(pattern.sample and (pattern.gives or pattern.skip) for pattern in patterns)
    if game in PLAIN:
        # As a user's own file, whose samples are checked before any log is read.
        logs = ingest(
            tmp_path, {"2021-03-04.log": [p.sample for p in patterns]}, format=str(GAMES / f"{game}.yaml")
        )
        assert len(logs.chat) and len(logs.events)
        assert not [secret for secret in ("192.0.2", "7656119", "psst") if secret in everything(logs)]
        return
    for number, pattern in enumerate(patterns):
        name = "eqlog_Mira_green.txt" if game == "everquest" else "2021-03-04.log"
        logs = ingest(tmp_path / str(number), {name: pattern.sample}, format=game)
        found = [
            row | {"time": row["time"].replace(tzinfo=None)}
            for row in logs.chat.to_pylist() + logs.events.to_pylist()
        ]
        given = [{column: row.get(column) for column in pattern.gives} for row in found]
        assert (not given) if pattern.skip else (pattern.gives in given), pattern.sample


def test_players_go_by_their_ids_and_cannot_type_an_event(tmp_path):
    dead = 'Player "Survivor" (DEAD) (id={}= pos=<1.5, 2.5, 3>)'.format
    bodies = [
        f'Chat("Survivor"(id=A=)): {dead("A")} bled out',
        f"{dead('B')} committed suicide",
        f"{dead('B')} died. Stats>",
    ]
    lines = [
        "AdminLog started on 2024-03-09 at 19:58:10",
        *(f"20:00:0{n} | {body}" for n, body in enumerate(bodies)),
    ]
    logs = ingest(tmp_path, {"a.ADM": lines})
    assert rows(logs.chat, "speaker") == ["Survivor"]
    assert rows(logs.events, "type", "name", "participants", "y") == [
        ("death", "suicide", ["Survivor (2)"], 2.5)
    ]


def test_a_users_own_file_is_read_again_when_it_is_edited(tmp_path):
    write(tmp_path, {"game.yaml": OWN, "logs/a.log": LOG})
    settings = Input(chat=[{"path": tmp_path / "logs", "format": str(tmp_path / "game.yaml")}])
    listed = list_files(settings)
    logs = normalise(listed, settings, cache=Cache(tmp_path / "cache"))
    assert rows(logs.chat, "speaker", "channel") == [("Zoë", "guild")]
    assert rows(logs.events, "type", "participants") == [("death", ["Tor"]), ("kill", ["Zoë", "Tor"])]
    write(tmp_path, {"game.yaml": OWN.replace("type: kill", "type: duel")})
    assert list_files(settings) != listed
    assert rows(
        normalise(list_files(settings), settings, cache=Cache(tmp_path / "cache")).events, "type"
    ) == ["duel"]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("text: hi}", "text: ho}", r"line 6: .*its sample gives .*'hi'"),
        ("Mira shouts", "Mira yells", r"line 6: .*no row"),
        ("(?P<killer>{name})", "(?P<killer>{name}", r"line 9: .*RE2"),
        ("<killer>", "<kiler>", r"line 9: .*`kiler`"),
        ("{rooms})", "{room})", r"`\{room\}` should be defined"),
        ("stamp:", "stamps:", r"line 1: .*Did you mean `stamp`"),
        ("(?P<time>", "(", r"`stamp` should have a group"),
        ("terms:", "terms: [", "not valid YAML"),
        (OWN, "", "`patterns` is missing"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, old, new, fault):
    write(tmp_path, {"game.yaml": OWN.replace(old, new)})
    with pytest.raises(WorldchatError, match=rf"game\.yaml.*{fault}"):
        list_files(Input(format=str(tmp_path / "game.yaml")))


@pytest.mark.parametrize(
    ("outer", "hour"),
    [
        ("2026-03-07T23:00:0{}.118273645Z ", 23),
        ("mc-1  | 2026-03-07T23:00:0{}.118273645Z ", 23),
        ("2026-03-07T23:00:0{}+0100 box java[812]: ", 22),
        ("Sat 2026-03-07 23:00:0{} UTC box start.sh[812]: ", 23),
        ("Mar 07 23:00:0{} box java[812]: ", 23),
    ],
)
def test_another_programs_stamp_dates_the_games_lines(tmp_path, outer, hour):
    lines = [
        "Starting the server",
        "[01:00:00] [Server thread/INFO]: <Mira> a | b",
        "[01:00:02 INFO]: Mira drowned",
    ]
    files = {"out.log": [outer.format(n) + line for n, line in enumerate(lines)]}
    logs = ingest(tmp_path, files, chat=[{"path": tmp_path, "date": "2026-03-07"}])
    assert rows(logs.chat, "time", "text") == [(f"2026-03-07 {hour}:00:00", "a | b")]
    assert rows(logs.events, "time", "type") == [(f"2026-03-07 {hour}:00:02", "death")]


def test_a_line_with_a_date_of_its_own_keeps_it_behind_dockers(tmp_path):
    line = "2024-11-02T17:01:00.5123Z 2024-11-02 18:01:00 [CHAT] Mira: hi"
    assert rows(ingest(tmp_path, {"a.log": [line]}, timezone="Europe/Berlin").chat, "time") == [
        "2024-11-02 17:01:00"
    ]
