# Minecraft Java: a server's log from 2010 on, and a player's own. A name here is as the game shows it, with ranks and
# teams around it, unless it is a `login`. minecraft/ finds the players in those, and reads chat around them.
#
# - `RedMira` and `<VIP> Mira: hi` are Mira, unless someone logs in as RedMira or VIP. Offline-mode UUIDs join no names.
# - Once the logs show the server's start, a name that only dies is a pet's, and one that joins on another's login is a nickname.
# - A death is named by its mob or cause, and a join has the place of its login.
# - A leave and a join within 60 s are one `reconnect`, unless the player was thrown out.
# - What DiscordSRV relays has the channel `discord`. A player's own log is one world, whatever they joined.
# - The log of BungeeCord or Velocity holds no chat. It is passed over with a warning, and alone it is an error.
# - Orders, nicknames, plugins' wording and players' own logs were mostly tried on samples.
stamp:
  # RE2 reads the usual stamp in one pass, several times as fast as the rest.
  - '\[(?P<time>\d\d:\d\d:\d\d)\] \[(?P<thread>[^\]]*)\]: {marks}'
  - '[>\s]*\[?{date}?(?P<time>\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?)\]? \[?(?P<thread>(?:[^\]]*/)?{level})\]{logged_by}? ?{marks}'
date_order: year_first
repeats: {join: 10, leave: 10, crash: 60}

terms:
  date: '(?P<date>\d{4}-\d\d-\d\d|\d\d[^ :\]]+\d{4})[ T]'
  # How Java begins each month's name, in the languages of most servers.
  months:
    '01': jan|jän|ene|gen|1[月월]|янв|січ|sty|led|oca|tam
    '02': f[eé][bv]|2[月월]|фев|лют|lut|úno|şub|hel
    '03': mar$|mar[^r]|mär|mrz|mrt|már|3[月월]|мар|бер|bře|maa
    '04': a[pbv]r|ápr|4[月월]|апр|кві|kwi|dub|nis|huh
    '05': ma[yigj]|mei|máj|5[月월]|ма[йя]|тра|kvě|tou
    '06': j[uú]n|juin|giu|6[月월]|июн|чер|cze|čvn|haz|kes
    '07': j[uú]l|juil|lug|7[月월]|июл|лип|lip|čvc|tem|hei
    '08': aug|ago|agu|aoû|8[月월]|авг|сер|sie|srp|ağu|elo
    '09': se[pt]|sze|9[月월]|сен|вер|wrz|zář|eyl|syy
    '10': o[ckt]t|out|10[月월]|окт|жов|paź|říj|eki|lok
    '11': nov|marr|11[月월]|ноя|лис|lis|kas
    '12': d[eé][czs]|dic|12[月월]|дек|гру|gru|pro|ara|jou
  level: INFO|WARN(?:ING)?|ERROR|SEVERE|FATAL|DEBUG|TRACE|FINE[A-Z]*
  logged_by: ' \[(?P<logger>[^\]]*)\]:|:| \(Minecraft[^)]*\)| \[Minecraft(?:-Server)?\]'
  marks: '(?:System chat: )?(?:\[Not Secure\] )?'

  # Players who come through Geyser have a dot before their names. Other Bedrock players' may hold spaces.
  name: '\.?[0-9A-Za-z_À-῿぀-퟿-]+'
  login: '(?P<participant>(?P<login>[*+!#$%^@=]?{name}(?: {name}){0,2}))'
  tag: '\[[^\]]*\]|\([^)]*\)|\{[^}]*\}'
  # A display name ends where chat plugins let the text begin.
  separator: '(?::|>>?|[»›➤➜▶→])(?: |$)'
  shown: '(?:{tag}|[^:<>»›➤➜▶→\[({])+?'
  angled: '\[[^\]]*\]|<[^<>]*>'
  number: '-?\d{1,9}(?:\.\d+)?(?:E-?\d)?'

  # The game's own reports of an order, and the words of plugins such as Essentials and LiteBans.
  reported: {kick: Kicked|Kicking, ban: Banned|Banning, pardon: Unbanned|Unbanning|Pardoned|Pardoning, mute: Muted}
  announced: {kick: kicked, ban: banned, pardon: unbanned|pardoned, mute: muted|silenced}
  how_long: '(?:temporarily |permanently |temp-?|IP[ -]?)*'
  plugin: '(?:\[(?P<tag>\w+)\] |(?P<tag>\w+) ?[>»] )?'
  duration: ' permanently| until [^:]*?| for (?:[\d.]+ ?(?:[smhdwy]|(?:sec|min|hour|day|week|month|year)[a-z]*),? ?(?:and )?)+?'
  why: "(?: from the (?:server|game))?{duration}?(?:[.!]?|(?:[.,!]? (?i:for the reason|with reason|reason|because|for):?|:) \
    '?(?P<reason>.*?)'?\\.?| (?:by|from|with)\\b.*)$"
  reported_order: "(?P<report>(?P<type>{reported})) (?:player )?(?P<participant>[^:]+?)\
    (?: from the game\\b[^:]*?|\\. With reason)?(?:: ?'?(?P<reason>.*?)'?)?"
  grounds: {flying: '(?i:flying)', idle: '(?i:idle for too long|idling)', spam: '(?i:spam)'}

  # How each death message goes on after the victim's name. Where several fit, the first counts.
  causes:
    void: "fell out of the world|fell from a high place and fell out of the world\
      |didn't want to live in the same world as|was knocked into the void by"
    fall: "hit the ground too hard|fell from a high place|fell off (?:a ladder|scaffolding|some [a-z ]*vines)\
      |fell out of the water|fell while climbing|fell into a patch of|fell too far and was finished by\
      |was doomed to fall|was shot off (?:a ladder|some vines) by|was blown from a high place by\
      |was impaled on a stalagmite"
    flight: experienced kinetic energy
    lava: tried to swim in lava
    magma: discovered (?:the )?floor was lava|walked into (?:the )?danger zone due to
    fire: went up in flames|burned to death|walked into (?:a )?fire|was burn(?:t|ed) to a crisp
    drowning: drowned
    dehydration: died from dehydration
    suffocation: suffocated in a wall
    cramming: was squished too much
    starvation: starved to death
    freezing: froze to death|was frozen to death by
    cactus: was pricked to death|walked into a cactus
    berry bush: was poked to death by a sweet berry bush
    lightning: was struck by lightning
    falling block: was squashed by a falling (?:anvil|block)|was skewered by a falling stalactite
    firework: went off with a bang
    withering: withered away
    world border: left the confines of this world
    thorns: was killed (?:by .+ )?(?:while |whilst )?trying to hurt
    bed: was killed by \[?Intentional Game Design\]?
    Warden: was obliterated by a sonically-charged shriek
    Ender Dragon: was roasted in dragon(?:'s)? breath
    Wither: was shot by a (?:skull from|.+'s skull)
  # These go on with the attacker, who is then the cause.
  attacks:
    melee: was (?:slain|smashed|speared|impaled|squashed) by|got finished off by
    projectile: was (?:shot|fireballed|pummeled) by
    explosion: was blown up by|blew up
    Bee: was stung to death by|was stung to death
    magic: was killed by
    other: 'died because of|was killed(?: whil(?:e|st) fighting .+)?$|died$'
  death: '(?:{causes}|{attacks})(?: |$)'

  # What the server says of players all day.
  routine: "^\\[[^\\]:]*: [^\\[\\]]*(?:\\[[^\\]]*\\][^\\[\\]]*)*\\]$| (?:issued server|tried) command: |^UUID of player \
    |GameProfile@| lost connection\\b|^Disconnecting |^(?:De-)?[Oo]pped |^Made \\S+ (?:no longer )?a server operator$\
    | moved (?:too quickly|wrongly)!|^Named entity |^Villager \\w+\\[|^There are \\d+\
    |^(?:From|To) [^:]*: |^\\S+ whispers? |^[^:>]* -> "
  away: (?i:is (?:now |no longer |not )(?:AFK|away|idle)\b|(?:is|went|has gone) AFK\b|is back from AFK)

  # For server.py: what a file is, and where a line comes from.
  own_words: '(?i)thread[^\]]*/[A-Z]+\]|minecraft|bukkit|\]:? <\S|logged in with|the game|keep up'
  game: 'Server thread/|logged in with entity|Starting minecraft server|\[CHAT\]'
  proxy: "Enabled \\w+ version git:\\w+-Bootstrap|Booting up Velocity|\\[(?:connected player|server connection)\\] \
    |\\] <?-> (?:InitialHandler|ServerConnector|UpstreamBridge|DownstreamBridge)"
  chatty: (?i)(?<!voice)chat
  info: INFO$
  own: (?i)^$|minecraft(?!forge)|chat(?<!voicechat)
  broadcast: (?:Dedicated|Minecraft)Server
  client: '^(?:Render thread|Client thread|(?:Minecraft )?main(?: thread)?)/'
  chat_box: '^(?:\[(?:System|Not Secure|Modified)\] )*\[CHAT\] (?:\[(?:Not Secure|Modified)\] )*'
  hosting: ^Starting integrated minecraft server
  visiting: ^Connecting to \S+, \d+$
  # Section signs, as they are or decoded twice or not at all, and a terminal's codes that lost their escape.
  colour: '(?i)(?:[ÂВ]?§|┬º|\x7f|\x{FFFD})[0-9a-fk-orx]|\[\d+(?:;\d+)+m|\[0?m$'
  # Where a code page lacks the section sign it is written as `?`, and a plugin may leave its own `&`.
  lost_code: '(?:[?&](?:[0-9a-fk-orx]|#[0-9a-fA-F]{6}))+'
  lost_colours: '^(?:(?:(?:\[[^\]]*\]|[^:>])*[^\w:>?&])?{lost_code}|[^:>]*\?r(?:\W|$)|<[^>]*> ?\?r.*\?r$)'
  head_and_text: '^(?P<head>\* \S+ |(?:{tag}|[^:>»])*?[:>»]{lost_code}? ?|[^\[].*|)(?P<text>.*)'
  coloured_text: '^{lost_code}|\?r$'
  code_at_edge: '(^|[^\w?&]){lost_code}|(?:\?r|&[0-9a-fk-or]){lost_code}?($|[^\w?&])'
  # Up to where a command's arguments or a private message would begin.
  command: "(?i)^(?:(.*?(?:command|cmd)\\]?(?: \\S+)?:? +/?[\\w:-]+)|(\\S+ whispers?|(?:From|To) [^:]*:)\
    |(\\[[^\\]: ]+:)|([^/]*[ :]/[a-z]+)|(.*?) -> .*|(.*spy\\W).*|.*(<--\\[HERE\\]))(?: .*)?$"

  # For players.py.
  marked_name: '[~*]?({name})'
  plain_words: '[~*+!#$%^@=]?\.?[\w-]+(?: [\w-]+){0,2}'
  # From 1.21.9, a picture of the player before their name.
  head: '\[[^\]]+ head\] ?'
  nick_colour: '(?i)&(?:#[0-9a-f]{6}|[0-9a-fk-or])|<[^<>]*>'
  seam: '(?<=\w\w)(?=[A-Z])|(?<=[^ -~])(?=[ -~])|(?<=[ -~])(?=[^ -~])'
  # A longer name stands before one that begins it.
  mobs: "Bee|Blaze|Bogged|Breeze|Cave Spider|Creaking|Creeper|Dolphin|Drowned|Elder Guardian|Ender Dragon|Enderman\
    |Endermite|Evoker|Ghast|Giant|Goat|Guardian|Hoglin|Husk|Illusioner|Iron Golem|Llama|Magma Cube|Nautilus|Panda\
    |Parched|Phantom|Piglin Brute|Piglin|Pillager|Polar Bear|Pufferfish|Ravager|Shulker|Silverfish|Skeleton|Slime\
    |Spider|Stray|Trader Llama|Vex|Villager|Vindicator|Warden|Witch|Wither Skeleton|Wither|Wolf|Zoglin\
    |Zombie Nautilus|Zombie Pigman|Zombie Villager|Zombie|Zombified Piglin"
  no_players: '{mobs}|Server|Thread|Connection|Process|Task|Player|Entity|Someone'

  # For chat.py.
  own_form: '(?P<tags>(?:\[[^\]]*\] ?)*)<(?P<shown>(?:{angled}|-?[^<>-])(?:{angled}|[^>])*?)>(?: |$)'
  after_rank: '^<(?P<rank>[^<>]+)> (?P<shown>(?:{tag} ?)*[~*]?{name}(?: ?{tag})*)(?P<end> ?{separator}| joined the game$)'
  plugin_line: '^((?:{tag} ?)*[~*]?{name}(?: ?{tag})*) ?{separator}'
  channels: Guild|Party|Officer|Team|Co-op|Clan|Faction|Town|Nation|Global|Local|Trade|Staff|Island|Alliance
  plugin_form: '(?:(?P<channel>{channels}) [>»] )?(?P<shown>{shown}){separator}'
  any_mark: ' [^\pL\pN\s\[({]+ |[:>»]+ |： ?'
  said_to_all: '\[(?P<shown>(?:{tag}|[^\[\]:])+)\] '
  emote: '\* ((?:{tag} *)*\S+)((?: \S+){0,5}) '
  ranked: '[\[|]|^[A-Z]{3,}\+* \w*[a-z]\w* ?$'
  # What programs write where a speaker would stand. A player of such a name must have logged in or joined.
  program: ^(?:(?i:server|console|rcon|init|clinit)|chat|debug|info|warn|warning|error|CHAT|DEBUG|INFO|WARN|WARNING|ERROR)$
  not_public: "(?i)(?:^|[\\[({])(?:(?:social|chat|command|cmd|pm|msg|party|staff|local|town)[ _-]?)?spy(?:[\\])}]|\\W*$| \\W)\
    |\\[(?:player[ _]?)?(?:command|cmd)s?[ _]?(?:log\\w*|watch\\w*)?\\]|\\[(?:server|console|rcon|@|pm|msg|whisper|tell\
    |mail|npc|(?-i:BOSS))\\]| -> "
  # Old servers report an operator's command in the form that plugins use for chat.
  report: "^(?:/|(?:Opping|De-opping|Giving|Teleporting|Kicking|Banning|Pardoning|Set(?:ting)? \\w+ |Added|Removed\
    |Forcing save|Save complete|Stopping the server|Toggling|Turned o|Reload|(?:En|Dis)abling level\
    |Starting (?:creation|import) of world)\\b|Complete!$)\
    |\\d+\\.\\d+\\.\\d+\\.\\d+|[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]+:[0-9a-f]*:[0-9a-f]+:"

  # Some versions log a reason as a Java object, whose parts hold the words or the key of the game's own.
  component: "Component\\{(?:text='(.*?)', siblings=|key='(.*?)', args=)|translation\\{key='(.*?)'|literal\\{([^}]*)\\}"

  # For events.py: who is credited, and the words of plugins and mods.
  details: "(?:(?:[,.]| (?:using|with|wielding|from|in|at|for|to)) .*|'s (?i:(?:\\w+ )?(?:sword|axe|bow)\\b).*)?$"
  credited: \b(?:by|escape|fighting|hurt|due to|because of|world as|skull from|hands of) (?=(.+?){details})
  # Players name their items, and may name them after each other.
  item: ' using .*|(?:with|from) \[[^\]]*\]|by \[.*\] (?=(?:whil\w+ )?trying)'
  deadly: "killed|slain|slew|slayed|murdered|slaughtered|assassinated|executed|eliminated|destroyed|wrecked|rekt|pwned\
    |obliterated|annihilated|vanquished|butchered|massacred|decapitated|beheaded|stabbed|sniped|shot|mauled\
    |eaten|devoured|crushed|impaled|skewered|incinerated|vapori[sz]ed|blown (?:up|apart|away)|(?:cut|struck|taken\
    |shot|gunned) down|finished off|taken out|defeated|sliced|(?:knocked|pushed|thrown) (?:off|into)"
  dying: "(?:died|perished|is dead|drowned|exploded|starved|suffocated|bled out|blew up|committed suicide)\
    (?:\\W*$|,| \\(| (?:from|of|to|in|at|on|by|while|whilst|after|trying|because|due|when|a horrible)\\b)\
    |.*\\bto (?:death|(?:his|her|their|a \\w+) (?:death|doom|demise)|pieces|bits|smithereens|a crisp)\\b\
    |(?:took|ended|lost) (?:his|her|their) (?:own )?life|killed (?:him|her|them)sel(?:f|ves)\
    |fell (?:off|into (?:the void|lava))|burn(?:ed|t) (?:in|alive)|met (?:his|her|their) (?:end|maker|demise|doom)"
  death_mark: death|☠|💀|✝|†|\brip\b
  adverb: '(?:just |(?!near|bare|hard|narrow)\w+ly )?'
  passive: (?:was|got|has been|has just been) {adverb}
  suffered: (?i){passive}{deadly}\b|{deadly} by |(?:has )?{adverb}{dying}|{death}
  inflicted: (?i)(?:has )?{adverb}(?:{deadly}|(?!was |got )\w+(?= .+ to (?:death|pieces|bits)\b)) (?!by )(.+?){details}
  by_mob: (?i)\b(?:by|to|from) (?:an? |the )?({mobs})\b
  mob_first: (?i)^(?:an? |the )?({mobs})\b (?:has )?(?:{deadly}|blew up) (?!by )(.+?)[.!]*$
  elements:
    lava: lava
    void: void
    drowning: drown
    fall: fell|fall
    fire: fire|burn|flame
    explosion: explo|blown|blew
    starvation: starv
    suffocation: suffocat
  reworded: "(?i)\\b(?:{deadly}|died|perished|dead|doom|demise|life|suicide|bled|met|pieces|bits|crisp|by)\\b|{death_mark}\
    |drown|explo|starv|suffocat|blew| (?:fell|hit|tried|went|burned|burnt|froze|was|walked|withered) "
  past: '(?:was|got|\w+ed|gave|forgot|fell|went|took|ate|lost|became|thought|ran|froze|flew|sank|met) '
  harmless: "(?i)sleep|slept|\\bbed\\b|woke|afk|reviv|\\bjoin|team|party|kick|\\bbann|mute|vote|level|unlock|obtain|earn\
    |complet|reach|teleport|enter|start|receiv|claim|summon|spawn|changed|\\bset\\b|\\d|down\\b|knocked|connect|logg\
    |issued|moved|promot|grant|given|activat|discover|tame|craft|trad|paid|us(?:ed|ing) |unbann|pardon"

patterns:
  # What a bridge shows in the game's chat. A name on Discord may hold spaces.
  - regex: '^\[DiscordSRV\] Chat: (?:{tag} ?)*<?(?P<speaker>[^\[:<>»]+?)(?: ?{tag})* ?{separator}(?P<text>.*)'
    channel: discord
    sample: '[20:07:23 INFO]: [DiscordSRV] Chat: [Discord | Mod] Old Wren (replying to Mira) » yes: walled in'
    gives: {speaker: Old Wren, channel: discord, text: 'yes: walled in'}

  - regex: '^{login} ?\[.*\] logged in(?:$| with entity id(?: \d+ at \((?:\[[^\]]*\] ?)?(?P<east>{number}), [^,]*, (?P<south>{number})\))?)'
    type: join
    sample: '[20:07:23 INFO]: Mira[/192.0.2.7:5000] logged in with entity id 7 at ([world]10.5, 64.0, -3.5)'
    gives: {type: join, participants: [Mira], x: 10.5, y: -3.5}

  - regex: '^(?P<participant>(?:{tag}|{angled}|[^<:])+?)(?: \(formerly known as (?P<former>[^)]*)\))? joined the game\.?$'
    type: join
    sample: '[20:07:23] [Server thread/INFO]: Mira joined the game'
    gives: {type: join, participants: [Mira], x: null}

  - regex: '^(?P<participant>(?:{tag}|{angled}|[^<:])+?) left the game\.?$'
    type: leave
    sample: '2011-02-05 20:07:23 [INFO] Mira left the game.'
    gives: {time: 2011-02-05 20:07:23, type: leave, participants: [Mira]}

  - regex: "^{login} lost connection: \
      (?P<reason>(?i:\\W*|.*?\\b(?:are|re|were|been|and|text|disconnect)\\W+(?:[a-z]+[ -])?)(?i:banned).*)"
    type: ban
    also: leave
    sample: '[20:07:23 INFO]: Mira lost connection: You are banned from this server'
    gives: {type: ban, participants: [Mira], by: null, reason: You are banned from this server}

  - regex: '^{login} lost connection: (?P<reason>.*?(?:(?P<name>{grounds})|(?i:kicked)).*)'
    type: kick
    also: leave
    sample: '[20:07:23 INFO]: Mira lost connection: Flying is not enabled on this server'
    gives: {type: kick, name: flying, participants: [Mira]}

  - regex: '^{login} lost connection:'
    type: leave
    sample: '[05Feb2021 20:07:23.000] [Server thread/INFO] [minecraft/Handler]: Mira lost connection: Timed out'
    gives: {time: 2021-02-05 20:07:23, type: leave, participants: [Mira]}

  # The types account, command, creature and start only tell who is who.
  - regex: '^UUID of player {login} is (?P<uuid>[0-9a-fA-F-]{32,36})'
    type: account
    sample: |
      [20:07:23 INFO]: UUID of player Mira is 11111111-2222-4333-8444-555555555555
      [20:07:24 INFO]: UUID of player Arim is 11111111-2222-4333-8444-555555555555
      [20:07:25 INFO]: <Arim> hi
    gives: {speaker: Mira}

  - regex: '^{login} issued server command: /(?:essentials:|cmi )?e?nick(?:name)? (?:set )?(?:(?P<whose>\S+) )?(?P<nick>\S+)$'
    type: command
    sample: |
      [20:07:23 INFO]: Mira issued server command: /nick Tee
      [20:07:24 INFO]: <Tee> hi
    gives: {speaker: Mira}

  - regex: '^{login} issued server command: (?P<arguments>.*)'
    type: command
    sample: |
      [20:07:23 INFO]: Mira issued server command: /home
      [20:07:24 INFO]: [Admin] Mira: hi
    gives: {speaker: Mira, text: hi}

  - regex: '^(?:Named entity|Villager) [\w.$]+\[''(?P<creature>[^'']*)''/'
    type: creature
    sample: |
      [20:07:23 INFO]: Named entity Wolf['Rex'/3, l='world'] died: Rex drowned
      [20:07:23 INFO]: Rex drowned
      [20:07:24 INFO]: Mira drowned
    gives: {participants: [Mira]}

  - regex: ^Starting minecraft server version
    type: start
    sample: |
      [20:07:22 INFO]: Starting minecraft server version 1.21
      [20:07:23 INFO]: Mira[/192.0.2.7:5000] logged in with entity id 7
      [20:07:23 INFO]: Tee joined the game
      [20:07:24 INFO]: <Tee> hi
    gives: {speaker: Mira}

  - regex: "^(?P<participant>(?:{angled}|[^<])+?) has (?:made the advancement|reached the goal|completed the challenge\
      |just earned the achievement) (?:[^\\[]*\\[(?P<name>.*?)\\]*$)?"
    type: advancement
    sample: '[20:07:23 INFO]: Mira has made the advancement [Stone Age]'
    gives: {type: advancement, name: Stone Age, participants: [Mira]}

  - regex: ^(?:Can't keep up!|The server has not responded for \d+ seconds)
    type: lag
    sample: "[20:07:23 WARN]: Can't keep up! Is the server overloaded?"
    gives: {type: lag, participants: []}

  - regex: "^(?:Encountered an unexpected exception|Unexpected exception$|This crash report has been saved\
      |Considering it to be crashed|The server has stopped responding!)"
    type: crash
    sample: '[20:07:23 ERROR]: Encountered an unexpected exception'
    gives: {type: crash}

  # No one player's. The game repeats `for floating` until the player is gone, and a plugin may let them stay.
  - regex: "^(?:\\[[^\\]:]+: |\\w+: )?{reported} (?:IP|ip|all)\\b|^\\S+ was kicked for floating| banned IP address \
      |^{plugin}(?:Player )?\\S+ (?:has |was |has been |got )?(?:kicked|banned)(?: \\S+| by \\S+)? from (?:\\w+ )?\
      (?i:party|town|nation|faction|guild|clan|team|island|plot|claim|channel)"
    skip: true
    sample: '[20:07:23 INFO]: Banned IP 192.0.2.7: spam'

  - regex: '^\[(?P<by>(?:{tag}|[^\[\]:])+): {reported_order}\]$'
    sample: '[20:07:23 INFO]: [Quill: Banned Mira: took the beacon]'
    gives: {type: ban, participants: [Mira], by: Quill, reason: took the beacon}

  - regex: '^(?:(?P<by>\w+): )?{reported_order}$'
    sample: '[20:07:23 INFO]: Unbanned Mira'
    gives: {type: pardon, participants: [Mira], by: Console, reason: null}

  - regex: "^{plugin}(?:Player )?(?P<participant>[^\\s*]\\S*) (?:was|has been|got) {how_long}(?P<details>(?P<type>{announced}))\
      (?: by (?:(?:an?|the) \\w+|(?P<by>\\w+)))?{why}"
    sample: |
      [20:07:22 INFO]: Mira joined the game
      [20:07:23 INFO]: Mira has been permanently banned by Quill for 'x-ray'
    gives: {type: ban, participants: [Mira], by: Quill, reason: x-ray}

  - regex: "^{plugin}(?:Player )?(?P<by>[^\\s*]\\S*) (?:has )?{how_long}(?P<details>(?P<type>{announced})) (?:player )?\
      (?P<participant>\\S+?){why}"
    sample: |
      [20:07:22 INFO]: Mira joined the game
      [20:07:23 INFO]: [Essentials] Quill has muted player Mira for 10 minutes. Reason: spam
    gives: {type: mute, participants: [Mira], by: Quill, reason: spam}

  - regex: '^(?P<participant>(?:{angled}|[^<])+?) (?P<details>{death}.*)'
    type: death
    sample: |
      [20:07:22 INFO]: Quill joined the game
      [20:07:23 INFO]: Mira was shot by Quill using [Bow]
    gives: {type: kill, name: projectile, participants: [Quill, Mira]}

  - regex: '{routine}|^\* .* {away}|^Starting minecraft server'
    skip: true
    sample: '[20:07:23 INFO]: Mira whispers to Quill: psst'
