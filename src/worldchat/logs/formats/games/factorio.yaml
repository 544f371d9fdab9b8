# Factorio: the file that --console-log names, or the server's output. It has no places and no deaths.
#
# Checked against lines in Clusterio's tests and other public parsers. Mutes and shouts are unchecked.
stamp: '(?P<date>\d{4}-\d\d-\d\d) (?P<time>\d\d:\d\d:\d\d) '
date_order: year_first
detect: '^=== Log opened \d{4}-|^\d{4}-\d\d-\d\d [\d:]{8} \[(?:CHAT|JOIN|LEAVE|SHOUT|COMMAND)\] |^ +0\.\d+ .*; Factorio \d'
repeats: {leave: 10}

terms:
  name: '[^\s:\[]+'
  channels: {everyone: CHAT, shout: SHOUT}
  order: ' by (?P<by>\S+?)(?: \[.*?\])?\.?(?: Reason: (?:unspecified|(?P<reason>.*?))\.?)?$'

patterns:
  - regex: '^\[(?:WHISPER|COMMAND)\] '
    skip: private
    sample: '2024-11-02 18:01:00 [WHISPER] Mira (whisper): psst'

  - regex: '^\[(?:CHAT|SHOUT)\] <server>'
    skip: true
    sample: '2024-11-02 18:01:00 [CHAT] <server>: restart in five minutes'

  # A player's tag stands between the name and the colon.
  - regex: '^\[(?P<channel>{channels})\] (?P<speaker>{name})(?: (?:\[[^\]]*\]|[^:\[])*?)?:(?: |$)(?P<text>.*)'
    sample: '2024-11-02 18:01:00 [CHAT] Mira [Rail: crew]: ratio: three to two'
    gives: {time: 2024-11-02 18:01:00, speaker: Mira, channel: everyone, text: 'ratio: three to two'}

  - regex: '^\[JOIN\] (?P<participant>{name}) joined the game'
    type: join
    sample: '2024-11-02 18:00:00 [JOIN] Mira joined the game'
    gives: {type: join, participants: [Mira]}

  - regex: '^\[LEAVE\] (?P<participant>{name}) left the game'
    type: leave
    sample: '2024-11-02 18:20:00 [LEAVE] Mira left the game'
    gives: {type: leave, participants: [Mira]}

  - regex: '^\[KICK\] (?P<participant>{name}) was kicked{order}'
    type: kick
    also: leave
    sample: '2024-11-02 18:06:00 [KICK] Mira was kicked by Quill. Reason: unspecified.'
    gives: {type: kick, participants: [Mira], by: Quill, reason: null}

  - regex: '^\[BAN\] (?P<participant>{name}) \(not on map\) was banned{order}'
    type: ban
    sample: '2024-11-02 18:06:00 [BAN] Mira (not on map) was banned by <server>. Reason: griefing.'
    gives: {type: ban, participants: [Mira], by: Console, reason: griefing}

  - regex: '^\[BAN\] (?P<participant>{name}) was banned{order}'
    type: ban
    also: leave
    sample: '2024-11-02 18:06:00 [BAN] Mira was banned by Quill [Rail crew]. Reason: cut the power.'
    gives: {type: ban, participants: [Mira], by: Quill, reason: cut the power}

  - regex: '^\[UNBANNED\] (?P<participant>{name}) was unbanned{order}'
    type: pardon
    sample: '2024-11-02 18:09:00 [UNBANNED] Mira was unbanned by Quill.'
    gives: {type: pardon, participants: [Mira], by: Quill}

  - regex: '^\[MUTE\] (?P<participant>{name}) was muted{order}'
    type: mute
    sample: '2024-11-02 18:09:00 [MUTE] Mira was muted by Quill.'
    gives: {type: mute, participants: [Mira], by: Quill}
