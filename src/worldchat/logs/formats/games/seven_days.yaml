# 7 Days to Die: a server's output_log. Only a join has a place.
stamp: '(?P<date>\d{4}-\d\d-\d\d)T(?P<time>\d\d:\d\d:\d\d) \d+[.,]\d+ (?:INF|WRN|ERR|EXC) '
date_order: year_first
# The game announces a join, and logs its place as the player appears.
repeats: {join: 100, death: 2}

terms:
  channels: {everyone: Global, friends: Friends, party: Party, tell: Whisper}
  chat: 'Chat \(from ''(?:Steam_)?(?P<speaker_account>[^'']*)'', entity id ''\d+'', to ''(?:(?P<channel>{channels})|(?P<channel>[^'']*))''\): '
  number: '-?\d+(?:\.\d+)?'

patterns:
  # The server's own words, and the repeats of a mod.
  - regex: '^Chat \(from ''-non-player-''|^(?:Chat|GameMessage) handled by mod '
    skip: true
    sample: "2023-09-16T18:01:00 360.310 INF Chat (from '-non-player-', entity id '-1', to 'Global'): 'Server': Day 7"

  - regex: '^{chat}''(?P<speaker>.*?)'': ?(?P<text>.*)'
    sample: "2023-09-16T18:01:00 360.310 INF Chat (from 'Steam_76561190000000001', entity id '171', to 'Party'): 'Mira': horde tonight"
    gives: {time: 2023-09-16 18:01:00, speaker: Mira, channel: party, text: horde tonight}

  # Some builds of 1.0 leave the name out.
  - regex: '^{chat}(?P<speaker>)(?P<text>.*)'
    sample: |
      2024-08-14T19:39:28 236.260 INF PlayerSpawnedInWorld (reason: EnterMultiplayer, position: 1, 61, 2): EntityID=171, PltfmId='Steam_7', PlayerName='Mira'
      2024-08-14T19:39:41 249.091 INF Chat (from 'Steam_7', entity id '171', to 'Global'): hello all
    gives: {speaker: Mira, channel: everyone, text: hello all}

  # A spawn for any other reason, such as `Died`, is at the new life's place.
  - regex: "^PlayerSpawnedInWorld \\(reason: (?:Enter|Join)Multiplayer, position: (?P<x>{number}), {number}, (?P<y>{number})\\): \
      EntityID=\\d+, (?:PltfmId|PlayerID)='(?:Steam_)?(?P<participant_account>[^']*)', (?:\\w+='[^']*', )*?\
      PlayerName='(?P<participant>.*?)'(?:, \\w+='[^']*')*$"
    type: join
    sample: "2023-09-16T18:00:00 300.205 INF PlayerSpawnedInWorld (reason: JoinMultiplayer, position: -310, 61, 870): \
      EntityID=171, PltfmId='Steam_7', CrossId='EOS_1', OwnerID='Steam_7', PlayerName='Old O'Brann', ClientNumber='1'"
    gives: {type: join, participants: [Old O'Brann], x: -310, y: 870}

  - regex: '^GMSG: Player ''(?P<participant>.*)'' joined the game$'
    type: join
    sample: "2023-09-16T18:00:00 300.204 INF GMSG: Player 'Mira' joined the game"
    gives: {type: join, participants: [Mira]}

  - regex: '^GMSG: Player ''(?P<participant>.*)'' left the game$'
    type: leave
    sample: "2023-09-16T18:09:00 840.100 INF GMSG: Player 'Mira' left the game"
    gives: {type: leave, participants: [Mira]}

  - regex: '^GMSG: Player ''(?P<victim>.*?)'' killed by ''(?P<killer>.*)''$'
    type: kill
    sample: "2023-09-16T18:04:00 540.020 INF GMSG: Player 'Mira' killed by 'Quill'"
    gives: {type: kill, participants: [Quill, Mira]}

  - regex: '^GMSG: Player ''(?P<participant>.*)'' died$'
    type: death
    sample: "2023-09-16T18:04:00 540.020 INF GMSG: Player 'Mira' died"
    gives: {type: death, participants: [Mira]}

  # Logins, commands and the like hold addresses, ids and passwords.
  - regex: '(?i)\bip=|pltfm|EOS_|Steam_|steamid|token|password|Executing command|\[(?:Auth|EOS|EAC|NET|Steamworks[\w.]*)\]'
    skip: private
    sample: "2023-09-16T17:59:50 290.000 INF Player connected, entityid=171, name=Mira, pltfmid=Steam_7, ip=192.0.2.7"

  - regex: '^(?:Player|RequestTo|Time: |Entity |AIDirector)'
    skip: true
    sample: '2023-09-16T17:59:50 290.000 INF RequestToSpawnPlayer: 171, Mira, 8'
