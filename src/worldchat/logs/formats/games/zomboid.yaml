# Project Zomboid: Logs/STAMP_chat.txt and STAMP_user.txt. Joins, leaves and deaths have places.
# A name is an account of the server's, and one Steam id may hold several, so players go by their names.
stamp: '\[(?P<date>\d\d-\d\d-\d\d) (?P<time>\d\d:\d\d:\d\d\.\d{3})\]'
date_order: day_first

terms:
  rooms:
    general: General|UI_chat_main_tab_title_id
    local: Local|Say
    shout: Shout
    faction: Faction
    safehouse: Safehouse
    radio: Radio
    tell: Private|Whisper
    admin: '[^,]*[Aa]dmin[^,]*'
  place: '\((?P<x>-?\d+(?:\.\d+)?), ?(?P<y>-?\d+(?:\.\d+)?), ?-?[\d.]+\)'

patterns:
  - regex: '^\[info\] Got message:ChatMessage\{chat=[^,]*, author=''Server'','
    skip: true
    sample: "[07-06-26 20:02:00.120][info] Got message:ChatMessage{chat=Server, author='Server', text='Saving'}."

  # Nothing is escaped, so the text runs to the last quote.
  - regex: "^\\[info\\] Got message:ChatMessage\\{chat=(?:(?P<channel>{rooms})|(?P<channel>[^,]*)), \
      author='(?P<speaker>.*?)', text='(?P<text>.*)'\\}\\.?$"
    sample: "[07-06-26 20:03:00.000][info] Got message:ChatMessage{chat=Local, author='Old O'Brann', text='don't'}."
    gives: {time: 2026-06-07 20:03:00, speaker: Old O'Brann, channel: local, text: don't}

  # Each message is logged again as it is sent.
  - regex: '^\[info\] '
    skip: private
    sample: "[07-06-26 20:03:00.480][info] Message ChatMessage{chat=Local, author='Mira', text='hi'} sent to chat (id = 1) members."

  # A Steam id or an address comes first.
  - regex: '^ \S+ "(?P<participant>.+?)" fully connected {place}'
    type: join
    sample: '[07-06-26 20:01:00.300] 76561190000000001 "Mira" fully connected (10610,9820,0).'
    gives: {type: join, participants: [Mira], x: 10610, y: 9820}

  - regex: '^ \S+ "(?P<participant>.+?)" disconnected player (?:".*" )?{place}'
    type: leave
    sample: '[07-06-26 20:15:00.200] 192.0.2.7 "Mira" disconnected player (10700,9755,1).'
    gives: {type: leave, participants: [Mira], x: 10700}

  - regex: '^ user (?P<participant>.+) died at {place} \(pvp\)'
    type: death
    name: player
    sample: '[07-06-26 20:04:00.250] user Mira died at (10640,9790,0) (pvp).'
    gives: {type: death, name: player, participants: [Mira]}

  - regex: '^ user (?P<participant>.+) died at {place}'
    type: death
    name: other
    sample: '[07-06-26 20:04:00.250] user Old Brann died at (10640,9790,0) (non pvp).'
    gives: {type: death, name: other, participants: [Old Brann], x: 10640, y: 9790}

  # The rest of these files, and the server's other logs, name players beside their addresses and ids.
  - regex: '^ (?:\S+ "|\[|event=|(?i:connection))|\bip=|steam-?id'
    skip: private
    sample: '[07-06-26 20:00:20.100] 76561190000000001 "Mira" attempting to join.'
