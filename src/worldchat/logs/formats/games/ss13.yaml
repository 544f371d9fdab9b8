# Space Station 13, as logged in 2017 and by /tg/station since. A line goes on with its tag. ss13/ takes the place off
# its end, turns names into accounts, and joins blows into fights.
#
# - Channels are `say`, `ooc`, `dead`, `radio common` and so on. A kill joins a blow and a death from any files of one folder.
# - Adminhelps and admins' private messages are read. The admins' own channel, bans from jobs, `secret/` and files named
#   `admin*` are not.
# - Logins' addresses and computer ids go nowhere, and an IPv4 address in chat becomes `[address]`.
stamp:
  - '\[(?P<date>\d{4}-\d\d-\d\d)[ T](?P<time>{clock})\]'
  - '\[(?P<time>\d:\d\d:\d\d|{clock})\]'
date_order: year_first

terms:
  clock: '\d\d:\d\d:\d\d(?:[.,]\d{1,9})?'
  # A character's name may itself hold brackets, as `(monkey (173))` does.
  brackets: '\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)'
  key_name: '[^/()]*/{brackets}'
  tags: {say: SAY, whisper: WHISPER, ooc: OOC, looc: LOOC, radio: TCOMMS|TELECOMMS}
  quoting: '(?P<who>{key_name}|[^/()"]*?)(?: \(mob_\d+\))?(?P<about> (?:\[[^\]]*\] |{brackets} ?|\*[^*]*\*, )*)"'
  after_colon: ' :(?: |$)(?:\((?P<mind>Hivemind|Changeling)\) )?'
  verbs: "attacked|shot|punched|kicked|kneed|slashed|struck|disarmed|stunned|bitten|stomped|flamethrowered\
    |bit|stabbed|knifed|strangled|smashed|clobbered|clawed|mauled|headbutted|stun attacked|threw and hit\
    |grapple punched|grapple kicked|shoved|kicks|tackled|tabled|slammed|head slammed|body-slammed"
  admins: '^ADMIN(?:PRIVATE)?: +(?:ADMINPRIVATE: )?'
  admin: '(?:<a [^>]*>)?(?P<by>[^/()<>:]+?)(?:</a>)?(?:/{brackets})?'
  player: '(?P<participant>[^/().:]*[A-Za-z][^/():]*?)(?:/{brackets})?'

  # For server.py.
  any_line: '^(?:\[(?:\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d(?:[.,]\d+)?\]|Starting up)'
  own_line: "^(?:\\[[^\\]]*\\] )?Starting up(?:\\. (?:\\(ID|\\d)| round ID)|^\\[[\\d :.T-]+\\] ?(?:\\S+ )?(?:GAME-)?\
    (?:(?:SAY|OOC|WHISPER|EMOTE|ATTACK|TCOMMS|TELECOMMS): [^:]*/(?:\\(|[^:]* : )\
    |ATTACK: .*\\(@?\\w+\\) [a-z]+ .*\\(@?\\w*\\)|ACCESS: Log(?:in|out): (?:.*/\\(|.* BYOND v))"
  round: ' {0,2}(?:(?P<round>\w+-[\w-]+|\w*\d\w*) )?(?:GAME-)?'
  start: '^Starting up(?:\.| round ID ?(?P<id>[\w-]*))'
  start_at: '^(Starting up.*) (\d\d):(\d\d)\.(\d\d)$'
  read_tags: '^(?:{tags}|ATTACK|ACCESS|ADMIN|ADMINPRIVATE):|^GAME: .* has died'
  # The tags that the user's patterns may read.
  open_tags: '^(?:ATTACK|GAME|EMOTE|VOTE|MECHA|SHUTTLE): *'
  # The game marks proper nouns and the like with the byte 255 and one more.
  text_marks: '[ÿя\x{FFFD}][\x01-\x1f]'
  font: '(?i) ?</?font[^>]*>'
  harm_in_colour: '^(?:ATTACK|GAME):.*font'
  language: '" \(language: [^"]*\)$'
  about: '\s*\[(?P<radio>[^\]]*)\].*|\s*\((?P<tag>[^()]*?)(?: to (?P<recipient>[^/()]*)(?:/\(.*\))?)?\)\s*(?:\*.*)?'
  before_colon: "(?:\\((?P<tag>[A-Z]+)\\) |(?P<kind>\\w+): (?=.*->))?\
    (?:(?P<first>[^/()]*)/{brackets}|(?P<character>.*)/(?P<last>[^/]*?)|(?P<bare>[^/]*?))(?: ?->(?P<recipient>[^/]*).*)?"
  person: "[A-Z][\\w'-]+(?: [A-Z][\\w'.-]*){1,3}"
  computer: '\b\d{8,10}\b'

  # Places.
  spot: '\((?:\d{1,6}, ?\d{1,6}, ?\d{1,6}|\?, ?\?, ?\?)\)'
  place: ' (?P<place>{spot}|\((?:[^()]|\([^()]*\))*{spot}\)|\(INVALID LOCATION\))$'
  area: '^(?:\((?P<area>.*) |.*?)\((?P<x>\d+), ?(?P<y>\d+), ?(?P<level>\d+)\)+$'
  link: 'X=(?P<x>\d{1,6});Y=(?P<y>\d{1,6});Z=(?P<level>\d{1,6})'

  # The sides of a blow.
  no_player: '\s*(?:\*no key\*|\*null\*|\*invalid\*|NULL$|\[[^\]]*\]$)'
  key_and_name: '(?P<account>[^/()]*)/(?P<character>{brackets})'
  # The account stands before the weapon, whose own marks are in brackets too.
  name_and_key: "(?P<character>(?:(?! with ).)*?)\\((?!as )@?(?P<account>|[^()]*[A-Za-z][^()]*)\\)\
    (?! ?\\(@?[a-z0-9]*[a-z]\\w*\\)| ?\\(\\))"
  after_blow: ' ?\((?:[A-Z]{3,}[A-Z ]*: |<[aA] ).*'
  health: '\(NEWHP: (?P<health>-?\d+(?:\.\d+)?)'
  weapon: '(?: \(mob_\d+\))? with (?:(?:the|an?) )*(.*?)[. ]*'

patterns:
  # These names would pass for the start of the quoted form.
  - regex: '^(?P<channel>{tags}): *(?P<who>[^/()"]*?|[^/()"]*?"[^/:]{0,60}/[^/":]{0,40}){after_colon}(?P<text>.*)'
    sample: '[18:00:01]SAY: Ann "Doc" Lee/Some Key : say "hi"'
    gives: {speaker: somekey, channel: say, text: say "hi"}

  # Words that the game put into a player's mouth. They are dropped once their echo on the radio is found.
  - regex: '^{tags}: *{quoting}(?P<text>.*?)" FORCED by '
    channel: forced
    sample: |
      [2021-03-04 18:00:01.250] SAY: Some Key/(Ann Lee) "honk" FORCED by a spell (Bar (120, 131, 2))
      [2021-03-04 18:00:02.250] SAY: Some Key/(Ann Lee) "sorry" (Bar (120, 131, 2))
    gives: {text: sorry}

  - regex: '^(?P<channel>{tags}): *{quoting}(?P<text>.*?)"?$'
    sample: '[2025-03-04 18:00:01.000] GAME-SAY: Some Key/(Ann Lee) (mob_3015) (DEAD) "Help, maint!" (Bar (120,131,2))'
    gives: {time: 2025-03-04 18:00:01, speaker: somekey, channel: dead, text: 'Help, maint!', x: 120, y: 131}

  - regex: '^{tags}: *(?P<who>{key_name}) has made [\w. ]*[Aa]nnouncement: (?P<text>.*)'
    channel: announcement
    sample: '[18:00:01]SAY: Some Key/(Ann Lee) has made a priority announcement: all hands'
    gives: {speaker: somekey, channel: announcement, text: all hands}

  - regex: '^(?P<channel>{tags}): *(?P<who>.*?){after_colon}(?P<text>.*)'
    sample: '[18:00:01] bMM-dML4 OOC: (LOCAL) Ann Lee/Some Key : brb (120,131,2)'
    gives: {world: bMM-dML4, speaker: somekey, channel: looc, text: brb, x: 120}

  - regex: '^(?:ATTACK|GAME): *(?P<first>{key_name})(?: \(mob_\d+\))? has died\b'
    type: death
    sample: '[2021-03-04 18:00:01.250] ATTACK: Some Key/(Ann Lee) has died (BRUTE: 201, BURN: 0) (Bar (120, 131, 2))'
    gives: {type: death, participants: [somekey], x: 120}

  - regex: "^ATTACK: *(?P<first>.*?\\)|UNKNOWN|\\[[^\\]]*\\]|\\*null\\*) (?:has been |was |has )?{verbs}(?: on)?\
      (?P<passive> by)? (?:\\([^()]*\\) )?(?P<details>.*)"
    type: blow
    sample: '[18:00:01]ATTACK: Bo Ray(other) attacked Ann Lee(@somekey) with toolbox (NEWHP: 88) (121,131,2)'
    gives: {type: fight, participants: [other, somekey], x: 121}

  # The address and the computer's id follow.
  - regex: '^ACCESS: +Login: (?P<participant>[^/]*?)(?:/\(| from )'
    type: join
    sample: '[18:00:01]ACCESS: Login: Some Key/(Ann Lee) from 192.0.2.7-1234567890 || BYOND v511'
    gives: {type: join, participants: [somekey]}

  - regex: '^ACCESS: +Logout: (?P<participant>[^/(]*)(?:/\(|$)'
    type: leave
    sample: '[2025-03-04 18:00:01.250] GAME-ACCESS: Logout: Some Key/(Ann Lee)'
    gives: {type: leave, participants: [somekey]}

  - regex: "{admins}(?:HELP: |PM: (?:Ticket #\\d+: )?|Ticket #\\d+: )(?P<who>{key_name}(?: ?->(?:{key_name}|[^:/]*))?): \
      (?P<text>.*?)(?: - heard by \\d+ non-AFK admins.*)?$"
    channel: admin
    sample: '[18:00:01]ADMINPRIVATE: PM: Other/(Bo Ray)->Some Key/(Ann Lee): what happened?'
    gives: {speaker: other, channel: admin, recipient: somekey, text: what happened?}

  - regex: '{admins}{admin} (?:has )?(?:kicked|booted) {player}(?: from the (?:game|server))?\.?(?: Reason: (?P<reason>.*))?$'
    type: kick
    sample: '[18:00:01]ADMIN: Other/(Bo Ray) kicked Some Key/(Ann Lee).'
    gives: {type: kick, participants: [somekey], by: other}

  # A ban from a job is none from the server, and is not read.
  - regex: "{admins}{admin} has (?:banned|created a [^/.]*server ban for) {player}(?:/[^ ]*?)?\\.\
      (?:(?: -|\\\\n)? ?Reason: (?P<reason>.*?)(?:(?: -|\\\\n)? ?This (?:will be removed in|is a permanent ban).*)?)?$"
    type: ban
    sample: |
      [18:00:01]ADMIN: other has banned somekey.
      Reason: flooded the bar
      This will be removed in 1440 minutes.
    gives: {type: ban, participants: [somekey], by: other, reason: flooded the bar}

  - regex: '{admins}{admin} (?:has )?unbanned (?:(?P<participant>[^/().:\s]+)|{player} from the [Ss]erver)\.?$'
    type: pardon
    sample: '[18:00:01]ADMIN: Other/(Bo Ray) unbanned somekey'
    gives: {type: pardon, participants: [somekey], by: other}

  - regex: '{admins}(?:{admin} has|SPAM AUTOMUTE:) (?:auto-)?muted {player} from (?P<name>.*?)\.?$'
    type: mute
    sample: '[18:00:01]ADMIN: Other/(Bo Ray) has muted Some Key/(Ann Lee) from OOC'
    gives: {type: mute, name: OOC, participants: [somekey], by: other}

  # Nearly every other line names a player, and none is chat.
  - regex: '^'
    skip: true
    sample: '[18:00:01]GAME: Some Key/(Ann Lee) opened an airlock'
