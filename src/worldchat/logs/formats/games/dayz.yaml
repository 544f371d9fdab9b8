# DayZ: the .ADM file that -adminlog writes. Many players keep the name Survivor, so they go by their ids.
#
# Deaths and building were checked against the game's script, and the rest against lines in public parsers.
stamp: ' ?(?P<time>\d\d?:\d\d:\d\d(?:\.\d+)?) \| '
detect: '^AdminLog started on \d{4}-|^ ?\d\d?:\d\d:\d\d(?:\.\d+)? \| (?:Player "|\[?Chat)'
# One death may be told in two lines.
repeats: {death: 10}

terms:
  # The first two coordinates are the ground plane.
  place: ' pos=<(?P<x>-?\d+(?:\.\d+)?), (?P<y>-?\d+(?:\.\d+)?), [^>]*>'
  dead: ' ?(?:\(DEAD\) ?)?'
  no_id: Unknown|ERROR
  player: 'Player "(?P<participant>[^"]*)"{dead}\(id=(?:{no_id}|(?P<participant_account>[^ )]*)){place}?\)'
  channels: {everyone: Global, direct: Direct, group: Group, side: Side, vehicle: Vehicle, admin: Admin, other: '[^\]]+'}
  causes:
    other: died\..*
    drowning: drowned\..*|has drowned while unconscious
    bleeding: bled out
    suicide: committed suicide

patterns:
  - regex: '^AdminLog started on (?P<date>\d{4}-\d\d-\d\d at \d\d?:\d\d:\d\d)'
    time_format: '%Y-%m-%d at %H:%M:%S'
    sample: |
      AdminLog started on 2024-03-09 at 23:58:10
      00:02:00 | Chat("Mira"(id=AAAA=)): past midnight
    gives: {time: 2024-03-10 00:02:00}

  - regex: '^(?:Chat|\[Chat - (?P<channel>{channels})\])\("(?P<speaker>.*?)" ?\(id=(?:{no_id}|(?P<speaker_account>[^ )]*))\)\):(?: |$)(?P<text>.*)'
    channel: everyone
    sample: '20:02:00 | Chat("Old Mira"(id=AAAA=)): friendly at the well'
    gives: {speaker: Old Mira, text: friendly at the well}

  - regex: '^Player "(?P<participant>[^"]*)" is connected \(id=(?P<participant_account>[^ )]*)\)'
    type: join
    sample: '20:00:00 | Player "Mira" is connected (id=AAAA=)'
    gives: {type: join, participants: [Mira]}

  - regex: '^{player} is connected'
    type: join
    sample: '20:00:00 | Player "Mira" (id=AAAA= pos=<15112.1, 13885.2, 18.8>) is connected'
    gives: {type: join, participants: [Mira], x: 15112.1, y: 13885.2}

  - regex: '^{player} has been disconnected'
    type: leave
    sample: '20:10:00 | Player "Mira"(id=AAAA=) has been disconnected'
    gives: {type: leave, participants: [Mira]}

  - regex: "^Player \"(?P<victim>[^\"]*)\"{dead}\\(id=(?:{no_id}|(?P<victim_account>[^ )]*)){place}?\\) killed by \
      Player \"(?P<killer>[^\"]*)\"{dead}\\(id=(?:{no_id}|(?P<killer_account>[^ )]*))[^)]*\\)\
      (?: with \\(?(?P<name>.*?)\\)?(?: from [\\d.e+-]+ meters)?)?$"
    type: kill
    sample: "20:03:05 | Player \"Mira\" (DEAD) (id=AAAA= pos=<45.3, 101.0, 3.2>) killed by Player \"Quill\" \
      (id=BBBB= pos=<40.0, 102.2, 3.0>) with SK 59/66 from 5.2 meters"
    gives: {type: kill, name: SK 59/66, participants: [Quill, Mira], x: 45.3, y: 101}

  # The infected have a class for each look.
  - regex: '^{player} killed by Zmb'
    type: death
    name: Infected
    sample: '20:03:05 | Player "Mira" (DEAD) (id=AAAA= pos=<45.3, 101.0, 3.2>) killed by ZmbM_HermitSkinny_Beige'
    gives: {type: death, name: Infected, participants: [Mira]}

  - regex: '^{player} killed by +(?:with )?(?P<name>[^"]*)$'
    type: death
    sample: '20:03:05 | Player "Mira" (DEAD) (id=AAAA= pos=<45.3, 101.0, 3.2>) killed by Animal_CanisLupus_Grey'
    gives: {type: death, name: Animal_CanisLupus_Grey}

  - regex: '^{player} (?P<name>{causes})$'
    type: death
    sample: '20:03:05 | Player "Mira" (DEAD) (id=AAAA= pos=<45.3, 101.0, 3.2>) drowned. Stats> Water: 900 Energy: 40'
    gives: {type: death, name: drowning, participants: [Mira], x: 45.3}

  - regex: '^{player} ?(?:placed|[Bb]uilt) '
    type: build
    sample: '20:03:05 | Player "Mira" (id=AAAA= pos=<45.3, 101.0, 3.2>) placed Fireplace<Fireplace>'
    gives: {type: build, participants: [Mira], x: 45.3}

  - regex: '^PLAYER REPORT:'
    skip: private
    sample: '20:03:05 | PLAYER REPORT: <2024-3-9_20-3-5> <AAAA=>: he is under the map'

  - regex: '^Player |^#####'
    skip: true
    sample: '20:03:00 | Player "Mira" (id=AAAA= pos=<45.1, 102.4, 3.2>)[HP: 41.5] hit by Infected into Torso(1) for 5 damage'
