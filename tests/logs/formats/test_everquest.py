from support.game_logs import ingest, rows

FILE = "eqlog_Mira_green.txt"


def log(bodies):
    return [f"[Tue Jun  5 20:00:05 2018] {body}" for body in bodies]


def test_every_channel(tmp_path):
    verbs = {
        "say": ("You say", "Quill says", "Quill says, in Elvish", "Quill says,in an unknown tongue"),
        "ooc": ("You say out of character", "Quill says out of character"),
        "shout": ("You shout", "Quill shouts"),
        "auction": ("You auction", "Quill auctions"),
        "group": ("You tell your party", "Quill tells the group"),
        "guild": ("You say to your guild", "Quill tells the guild"),
        "raid": ("You tell your raid", "Quill tells the raid"),
        "fellowship": ("You say to your fellowship", "Quill tells the fellowship"),
        "general": ("You tell General:1", "Quill tells general:3"),
        "broadcast": ("Quill BROADCASTS",),
    }
    said = [(start, channel) for channel, starts in verbs.items() for start in starts]
    logs = ingest(
        tmp_path, {FILE: log(f"{start},{' ' * (1 + ('raid' in start))}'it's 'up''" for start, _ in said)}
    )
    expected = [
        ("Mira" if start[0] == "Y" else "Quill", channel, "it's 'up'", None) for start, channel in said
    ]
    assert rows(logs.chat, "speaker", "channel", "text", "recipient") == expected
    assert set(rows(logs.chat, "world")) == {"green"}


def test_tells(tmp_path):
    bodies = [
        "You told quill, 'a'",
        "You told Quill '[queued], a'",
        "Mira -> Quill: a",
        "Quill tells you, 'a'",
    ]
    said = rows(ingest(tmp_path, {FILE: log(bodies)}).chat, "speaker", "recipient", "text")
    assert said == [("Mira", "Quill", "a")] * 3 + [("Quill", "Mira", "a")]


def test_monsters_pets_and_merchants_are_no_players(tmp_path):
    bodies = [
        "a gnoll says, 'Grr'",
        "Guard Brann says, 'Halt'",
        "Fippy says 'Grr'",
        "Gann told you, 'Attacking a gnoll Master.'",
        "Tor tells you, 'That'll be 3 gold for the rope.'",
        "Quill says, 'a gnoll has been slain by Quill!'",
    ]
    logs = ingest(tmp_path, {FILE: log(bodies)})
    assert (rows(logs.chat, "speaker"), len(logs.events)) == (["Quill"], 0)


def test_kills_and_deaths(tmp_path):
    bodies = [
        "Quill tells the group, 'inc'",
        "You have slain a gnoll scout!",
        "A gnoll scout has been slain by Quill!",
        "Lord Nagafen has been slain by Quill`s pet!",
        "You have been slain by Fippy!",
        "Quill has been slain by Fippy!",
        "Brann has been slain by a gnoll!",
        "a rat has been slain by Guard Brann!",
    ]
    assert rows(ingest(tmp_path, {FILE: log(bodies)}).events, "type", "name", "participants") == [
        ("kill", "a gnoll scout", ["Mira"]),
        ("kill", "a gnoll scout", ["Quill"]),
        ("kill", "Lord Nagafen", ["Quill"]),
        ("death", "Fippy", ["Mira"]),
        ("death", "Fippy", ["Quill"]),
        ("death", "a gnoll", ["Brann"]),
    ]


def test_what_two_characters_both_saw_counts_once(tmp_path):
    own = log(["You say to your guild, 'hi'", "You told Quill, 'psst'", "You have slain a rat!"])
    other = log(["Mira tells the guild, 'hi'", "Mira tells you, 'psst'", "A rat has been slain by Mira!"])
    logs = ingest(tmp_path, {FILE: own, "eqlog_Quill_green.txt": other})
    assert (len(logs.chat), len(logs.events)) == (2, 1)


def test_a_renamed_file_warns_that_its_owner_is_unknown(tmp_path):
    logs = ingest(tmp_path, {"raid.txt": log(["You say, 'hi'"])})
    assert rows(logs.chat, "speaker") == ["You"]
    assert "aliases" in logs.warnings[0]


def test_deaths_without_a_blow_and_by_a_players_hand(tmp_path):
    bodies = [
        "Quill`s pet died.",
        "Lord Grask, the Old died.",
        "Quill has been slain by Mira!",
        "Quill died.",
    ]
    files = {FILE: log(bodies), "eqlog_Quill_green.txt": log(["Welcome to EverQuest!"])}
    assert rows(ingest(tmp_path, files).events, "type", "name", "participants") == [
        ("kill", "Lord Grask, the Old", []),
        ("death", "player", ["Quill"]),
        ("kill", None, ["Mira", "Quill"]),
    ]


def test_entries_on_one_line_are_split_unless_a_message_quotes_them(tmp_path):
    kill, said = log(["You have slain a rat!", "Quill says, 'hi'"])
    logs = ingest(tmp_path, {FILE: [kill + said + said + kill, f"{said[:-1]} {kill}'"]})
    assert rows(logs.chat, "text") == ["hi", "hi", f"hi {kill}"]
    assert rows(logs.events, "name") == ["a rat"] * 2
