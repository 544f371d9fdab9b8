# Luanti, once Minetest: debug.txt. Only digging and building have places, and deaths are logged only at the level `info`.
stamp: '(?P<date>\d{4}-\d\d-\d\d) (?P<time>\d\d:\d\d:\d\d): (?:ACTION|INFO|WARNING|ERROR|VERBOSE|TRACE)\[[^\]]*\]: '
date_order: year_first
# One player's blocks make one event until a pause of a minute.
repeats: {break: 60, build: 60, join: 5}

terms:
  name: '[\w-]+'
  place: ' at \((?P<x>-?\d+),-?\d+,(?P<y>-?\d+)\)'

patterns:
  - regex: '^CHAT: (?:\[[^\]]*\] ?)*<(?P<speaker>{name})>(?: |$)(?P<text>.*)'
    channel: everyone
    sample: '2025-03-15 10:01:00: ACTION[Server]: CHAT: <Mira> found mese under the lake'
    gives: {time: 2025-03-15 10:01:00, speaker: Mira, text: found mese under the lake}

  - regex: '^(?P<participant>{name}) (?:\[[^\]]*\] )?joins game\.'
    type: join
    sample: '2025-03-15 10:00:00: ACTION[Server]: Mira [192.0.2.1] joins game. List of players: Mira'
    gives: {type: join, participants: [Mira]}

  - regex: '^(?P<participant>{name}) (?:\[[^\]]*\] )?(?:leaves game|times out)\.'
    type: leave
    sample: '2025-03-15 10:09:00: ACTION[Server]: Mira times out. List of players: Quill'
    gives: {type: leave, participants: [Mira]}

  - regex: '^(?P<participant>{name}) digs \S+{place}'
    type: break
    sample: '2025-03-15 10:01:20: ACTION[Server]: Mira digs default:stone at (12,-80,44)'
    gives: {type: break, participants: [Mira], x: 12, y: 44}

  - regex: '^(?P<participant>{name}) places node \S+{place}'
    type: build
    sample: '2025-03-15 10:01:20: ACTION[Server]: Mira places node default:torch at (12,-80,44)'
    gives: {type: build, participants: [Mira], x: 12, y: 44}

  - regex: '^Server::(?:DiePlayer|HandlePlayerDeath)\(\): Player (?P<participant>{name}) dies'
    type: death
    sample: '2025-03-15 10:01:20: INFO[Server]: Server::DiePlayer(): Player Mira dies'
    gives: {type: death, participants: [Mira]}

  - regex: '^(?P<by>{name}) kicks (?P<participant>{name})(?: with reason "(?P<reason>.*)")?$'
    type: kick
    sample: '2025-03-15 10:05:00: ACTION[Server]: Quill kicks Mira with reason "lava at spawn"'
    gives: {type: kick, participants: [Mira], by: Quill, reason: lava at spawn}

  # The address comes first.
  - regex: '^(?P<by>{name}) bans (?:\S*\|)?(?P<participant>{name})\.?$'
    type: ban
    sample: '2025-03-15 10:05:00: ACTION[Server]: Quill bans 192.0.2.7|Mira.'
    gives: {type: ban, participants: [Mira], by: Quill}

  - regex: '^(?P<by>{name}) unbans (?P<participant>{name})$'
    type: pardon
    sample: '2025-03-15 10:05:00: ACTION[Server]: Quill unbans Mira'
    gives: {type: pardon, participants: [Mira], by: Quill}

  - regex: '^[DP]M from |password'
    skip: private
    sample: '2025-03-15 10:05:00: ACTION[Server]: DM from Quill to Mira: psst'

  - regex: '^(?:[Pp]layer )?{name} (?:crafts|moves|takes|uses|activates|punche[sd]|damaged|right-clicks|respawns|places|digs|\()'
    skip: true
    sample: '2025-03-15 10:05:00: ACTION[Server]: Mira crafts default:stick 4'
