# Source engine servers (Team Fortress 2, Counter-Strike, Left 4 Dead 2), and a player's console.log.
# source.py takes names and accounts out of the players' tags, adds assists to kills, and makes each match a world.
#
# A match begins with a file or a map. A kill has killer, victim and assisters, and is named by the weapon.
# Only Left 4 Dead 2 gives chat a place.
stamp:
  - 'L (?P<date>\d\d/\d\d/\d{4}) - (?P<time>\d\d:\d\d:\d\d): '
  # A log that came over the network may keep each packet's mark, and the server's secret, before the L.
  - '(?:ÿ*(?:R|S\d+)?L )?(?P<date>\d\d/\d\d/\d{4}) - (?P<time>\d\d:\d\d:\d\d(?:\.\d{1,9})?)(?::| -) '
date_order: month_first

terms:
  # A name may hold quotes and brackets, so it ends only where a number, an account and a team follow.
  after_name: '<-?\d+><[^<>]*><[^<>]*>'
  tag: '.*?{after_name}'
  plain_tag: '[^"]*?{after_name}'
  ground: '(?P<x>-?\d{1,15}(?:\.\d+)?) (?P<y>-?\d{1,15}(?:\.\d+)?) '
  # Left 4 Dead 2 goes on with the character, health and place. No account follows, so none holds a colon.
  more: '(?:<[^<>:]*>)*'
  more_with_place: '(?:<setpos_exact {ground}[^<>:]*>|<[^<>:]*>)+'
  mark: '(?:\([A-Z]+\))?'
  position: '\((?:victim_position|position1?) "{ground}'
  channels:
    everyone: say
    team: say_team
  team_mark:
    team: '\((?:TEAM|Spectator|Terrorist|Counter-Terrorist|Survivor|Infected)\) '
  orders:
    ban: (?:kicked and )?banned
    kick: kicked
    mute: muted|gagged|silenced
  round_end: "SFUI_Notice_\\w*(?:_Win|Bombed|Defused|Saved|Rescued|Surrender)|(?:CTs|Terrorists)_Win\
    |Target_(?:Bombed|Saved)|Bomb_Defused|All_Hostages_Rescued|Hostages_Not_Rescued|VIP_(?:Not_)?Escaped\
    |VIP_Assassinated|round_win"

  # For source.py.
  tag_parts: '(.{0,200})<-?\d+><([^<>]*)><([^<>]*)>'
  feigned: '\(customkill "feign_death"\)'
  account: 'STEAM_\d:([01]):(\d{1,12})|\[?U:\d:(\d{1,12})\]?|(7656\d{13})'
  # The console, or a name that holds another player's tag.
  no_player: '(?i:<console>)(?:<[^<>]*>)?$|<(?:STEAM_|\[U:)[^<>]*>.*{after_name}$'
  named_player: '\((?:player\d*|assist\w*) "(.{0,200}?{after_name})"\)'
  usual_stamp: 'L \d\d/\d\d/\d{4} - \d\d:\d\d:\d\d: '
  server_line: '{after_name}["<]|{usual_stamp}'
  end_of_name: '^[^"]*{after_name}'
  match_line: '^(?:Log file started|Loading map "|Started map "|Game Over:|World triggered "Match_Start"|Map: \S+$)'
  # Whatever follows one of these was typed, and may imitate a line of the log.
  typed: '>" say(?:_team)? "|\(text |\(reason "|changed name to "|command "| :  '
  # What follows one of these is shown to nobody.
  command: '^(rcon from|server_cvar:|Bad Rcon:|"[^"]*" =|"Console<0>[^"]*" say|\[\w+\.smx\]) .*'
  colour: '\x07[0-9A-Fa-f]{6}|\x08[0-9A-Fa-f]{8}|[\x01-\x06\x{200E}]'

patterns:
  - regex: '^{mark}"(?P<speaker>{plain_tag}){more_with_place}" (?P<channel>{channels}) "(?P<text>.*?)"?$'
    sample: 'L 10/05/2018 - 12:08:01: "Mira<3><STEAM_1:0:4><Survivor><Biker><setpos_exact 10 -2.5 1; setang 0 9 0>" say "hi"'
    gives: {speaker: Mira, x: 10, y: -2.5, text: hi}

  - regex: '^"(?P<speaker>{tag})" (?P<channel>{channels}) "(?P<text>.*)" \(dead\)$'
    sample: 'L 10/05/2018 - 12:08:01: "Mira<3><[U:1:11]><Red>" say "behind you" (dead)'
    gives: {time: 2018-10-05 12:08:01, speaker: Mira, channel: everyone, text: behind you}

  - regex: '^"(?P<speaker>{tag})" (?P<channel>{channels}) "(?P<text>.*?)"?$'
    sample: '10/05/2024 - 12:08:01.250 - "Mira<3><[U:1:11]><CT>" say_team "go "b" now"'
    gives: {speaker: Mira, channel: team ct, text: go "b" now}

  - regex: '^"(?P<participant>{tag}){more}" disconnected \(reason "(?P<reason>(?i:[^"]*\bbann[^"]*))'
    type: ban
    sample: 'L 10/05/2018 - 12:08:01: "Mira<3><[U:1:11]><Red>" disconnected (reason "Kicked and banned")'
    gives: {type: ban, participants: [Mira], reason: Kicked and banned}

  - regex: '^"(?P<participant>{tag}){more}" disconnected \(reason "(?P<reason>(?i:[^"]*(?:kick|voted off)[^"]*))'
    type: kick
    sample: 'L 10/05/2018 - 12:08:01: "Mira<3><[U:1:11]><Red>" disconnected (reason "You have been voted off")'
    gives: {type: kick, participants: [Mira], reason: You have been voted off}

  # A player chooses these words, and may imitate a kill.
  - regex: '^{mark}".*>" (?:disconnected \(|changed name to ")'
    skip: true
    sample: 'L 10/05/2018 - 12:08:01: "Mira<3><[U:1:11]><Red>" changed name to "a<1><BOT><Red>" killed "b<2><BOT><Red>"'

  - regex: "^{mark}\"(?P<participant1>{plain_tag})(?:<[^<>:]*>)+\" killed \"(?P<participant2>{tag}){more_with_place}?\"\
      (?: with \"(?P<name>[^\"]*)\")?(?P<details>.*)"
    type: kill
    sample: 'L 10/05/2018 - 12:08:01: (DEATH)"Mira<3><BOT><Survivor><Biker>" killed "Boomer<4><BOT><Infected><setpos_exact 7 8 9>" with "axe"'
    gives: {type: kill, name: axe, participants: [Mira, Boomer], x: 7, y: 8}

  - regex: "^\"(?P<participant1>{tag})\"(?: \\[[-\\d. ]*\\])? killed \"(?P<participant2>{tag})\"\
      (?: \\[{ground}[-\\d.]*\\])?(?: with \"(?P<name>[^\"]*)\")?(?P<details>.*)"
    type: kill
    sample: 'L 10/05/2018 - 12:08:01: "Mira<3><[U:1:11]><Red>" killed "Quill<4><BOT><Blue>" with "bat" (victim_position "-80 4 3")'
    gives: {type: kill, name: bat, participants: [Mira, Quill], x: -80, y: 4}

  - regex: "^{mark}\"(?P<participant1>{tag}){more}\"(?: \\[[-\\d. ]*\\])? \
      (?:triggered \"kill assist\" against|(?:flash-)?assisted killing) \"(?P<participant2>{tag}){more}\"(?P<rest>.*)"
    type: assist
    sample: |
      L 10/05/2018 - 12:08:01: "Brann<5><BOT><Red>" flash-assisted killing "Quill<4><BOT><Blue>"
      L 10/05/2018 - 12:08:01: "Tor<6><BOT><Red>" assisted killing "Quill<4><BOT><Blue>"
      L 10/05/2018 - 12:08:01: "Mira<3><BOT><Red>" killed "Quill<4><BOT><Blue>" with "ak47"
    gives: {type: kill, participants: [Mira, Quill, Brann, Tor]}

  - regex: '^World triggered "Round_Win"(?: \(winner "(?P<name>[^"]*)"\))?'
    type: round_win
    sample: 'L 10/05/2018 - 12:08:01: World triggered "Round_Win" (winner "Red")'
    gives: {type: round_win, name: Red, participants: []}

  - regex: '^Team "(?P<name>[^"]*)" triggered "{round_end}"'
    type: round_win
    sample: 'L 10/05/2018 - 12:08:01: Team "CT" triggered "SFUI_Notice_Bomb_Defused" (CT "1") (T "0")'
    gives: {type: round_win, name: CT}

  - regex: '^Team "[^"]*" triggered "(?:pointcaptured|captured_loc)"(?:.*?\((?:cp|flag)name "#?(?P<name>[^"]*)"\))?(?P<details>.*)'
    type: capture
    sample: 'L 10/05/2018 - 12:08:01: Team "Red" triggered "pointcaptured" (cpname "#Mid") (player1 "Mira<3><BOT><Red>") (position1 "5 6 7")'
    gives: {type: capture, name: Mid, participants: [Mira], x: 5, y: 6}

  - regex: '^"(?P<participant>{tag})" triggered "flagevent" \(event "captured"\)(?P<details>.*)'
    type: capture
    name: flag
    sample: 'L 10/05/2018 - 12:08:01: "Mira<3><BOT><Red>" triggered "flagevent" (event "captured") (position "8 9 1")'
    gives: {type: capture, name: flag, participants: [Mira], x: 8, y: 9}

  - regex: "^(?:Banid|Addip|Kick): \"(?P<participant>{tag}){more}\" was (?P<type>{orders})\
      (?:.*? by \"(?P<by>[^\"]*)\")?(?:.*?\\(message \"(?P<reason>.*)\"\\))?"
    sample: 'L 10/05/2018 - 12:08:01: Addip: "Mira<3><[U:1:11]><>" was kicked and banned "permanently" by "Console" (IP "192.0.2.7")'
    gives: {type: ban, participants: [Mira], by: Console, reason: null}

  # SourceMod.
  - regex: "^\\[\\w+\\.smx\\] \"(?P<by>[^\"]*{after_name})\" (?P<type>{orders}) \"(?P<participant>{tag})\"\
      (?:.*?\\(reason \"(?P<reason>.*)\"\\))?"
    sample: 'L 10/05/2018 - 12:08:01: [basebans.smx] "Quill<4><[U:1:9]><>" banned "Mira<3><[U:1:11]><>" (minutes "60") (reason "aimbot")'
    gives: {type: ban, participants: [Mira], by: Quill, reason: aimbot}

  # The empty group `console` marks the lines of a player's own console, written with `con_timestamp 1`.
  - regex: "^(?P<console>)(?P<state>\\*(?:DEAD|SPEC|COACH)\\* ?)?(?P<channel>{team_mark})?\
      (?P<speaker>.+?)(?: @ [\\w ]+)? : (?P<gap> ?)(?P<text>.*)"
    channel: everyone
    sample: '09/19/2020 - 14:00:01: *DEAD*(TEAM) Old Mira :  hello'
    gives: {speaker: Old Mira, channel: team, text: hello}

  - regex: '^(?P<console>)(?P<participant1>.+?) killed (?P<participant2>.+) with (?P<name>\w+)\.(?: \(crit\))?$'
    type: kill
    sample: '09/19/2020 - 14:00:04: Mira killed Quill with scattergun. (crit)'
    gives: {type: kill, name: scattergun, participants: [Mira, Quill]}

  - regex: "^{mark}\".*>\"(?: \\[[-\\d. ]*\\])? (?:triggered|picked|spawned|changed|joined|entered|connected|STEAM\
      |committed|attacked|purchased|threw|money|left|switched|killed other|blinded|dropped|was incapped|stats\
      |(?:flash-)?assisted)|^\"Console<0>|^(?:World|Team \"[^\"]*\") |^rcon |^server_cvar|^\"[^\"]*\" = \
      |^\\[[\\w.]+\\] |^Molotov|\"feign_death\""
    skip: true
    sample: 'L 10/05/2018 - 12:08:01: "Mira<3><[U:1:11]><Red>" picked up item "medkit_small"'
