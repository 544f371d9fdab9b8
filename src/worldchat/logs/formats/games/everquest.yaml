# EverQuest client logs. everquest.py puts the owner's name for "You", and tells kills from players' deaths.
#
# A kill has only the player who struck last.
stamp: '{stamp}'
date_order: month_first
# Web servers stamp their lines alike, but go on with another bracket.
detect: '^{stamp}[^\[]'

terms:
  stamp: '\[[A-Za-z]{3} (?P<date>[A-Za-z]{3} +\d\d?) (?P<time>\d\d:\d\d:\d\d) (?P<year>\d{4})\] '
  # A player's name is one word, with the server's before it in tells from elsewhere. Most others' are longer.
  player: '(?:[A-Za-z]+\.)?[A-Za-z]+'
  channels:
    say: says?
    ooc: says? out of character
    shout: shouts?
    auction: auctions?
    group: tell your party|tells? the group
    guild: say to your guild|tells? the guild
    raid: tell your raid|tells? the raid
    fellowship: say to your fellowship|tells? the fellowship
    broadcast: BROADCASTS?
  opening: (?:, ?in [^,']+)?(?:, +'| '\[queued\], ?)
  pet: "(?:Attacking|Following you|At your service|Changing position|I am unable to wake|Now [a-z]+ing\
    |(?:No longer t|T)aunting attackers|That is not a legal target|I beg forgiveness|Sorry,).* [Mm]aster\\b\
    |.*[ .,]oh (?:splendid one|[Gg]reat [Oo]ne)\\.'?$|My leader is [A-Za-z]+\\.'?$"
  merchant: (?:That'll be|I'll give you) \d+ (?:platinum|gold|silver|copper)|(?:Welcome to my bank|Come back soon)!'?$
  quoting: '^{player} [\w :]+, +''.*''$'

patterns:
  - regex: "^{player} (?:(?:says?|(?:tells?|told) [^ ,':]+){opening}|-> {player}: )(?:{pet}|{merchant})"
    skip: true
    sample: "[Tue Jun 05 20:00:09 2018] Gann told you, 'Attacking a gnoll Master.'"

  - regex: ^(?P<speaker>{player}) (?P<channel>{channels}){opening}(?P<text>.*?)'?$
    sample: "[Tue Jun 05 20:00:09 2018] Quill tells the guild, 'omw'"
    gives: {time: 2018-06-05 20:00:09, speaker: Quill, channel: guild, text: omw}

  # The number is the channel's in the owner's list, which differs among logs.
  - regex: ^(?P<speaker>{player}) (?:tells?|told) (?P<channel>[^ ,':]*):[^ ,']*{opening}(?P<text>.*?)'?$
    sample: "[Tue Jun 05 20:00:09 2018] Quill tells General:3, 'wts rope'"
    gives: {speaker: Quill, channel: general, text: wts rope}

  - regex: ^(?P<speaker>{player}) (?:tells?|told) (?P<recipient>[^ ,']+){opening}(?P<text>.*?)'?$
    channel: tell
    sample: "[Tue Jun 05 20:00:09 2018] You told quill, 'psst'"
    gives: {speaker: Mira, channel: tell, recipient: Quill, text: psst}

  - regex: '^(?P<speaker>{player}) -> (?P<recipient>{player}): (?P<text>.*)'
    channel: tell
    sample: "[Tue Jun 05 20:00:09 2018] Quill -> Mira: psst"
    gives: {speaker: Quill, channel: tell, recipient: Mira, text: psst}

  - regex: " (?:says|shouts|tells \\S+|told \\S+),? '"
    skip: true
    sample: "[Tue Jun 05 20:00:09 2018] Guard Brann says, 'A rat has been slain by Quill!"

  - regex: '^(?P<slayer>You) have slain (?P<fallen>.+)!$'
    type: kill
    sample: '[Tue Jun 05 20:00:09 2018] You have slain a gnoll scout!'
    gives: {type: kill, name: a gnoll scout, participants: [Mira]}

  - regex: '^(?P<fallen>.+) (?:has been|have been|was) slain by (?P<slayer>.+)!$'
    type: kill
    sample: '[Tue Jun 05 20:00:09 2018] You have been slain by a gnoll!'
    gives: {type: death, name: a gnoll, participants: [Mira]}

  - regex: '^(?P<fallen>.+?) (?:(?:has|have) )?died\.$'
    type: kill
    sample: '[Tue Jun 05 20:00:09 2018] Lord Grask died.'
    gives: {type: kill, name: Lord Grask, participants: []}
