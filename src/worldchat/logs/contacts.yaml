# What is masked in chat, as regular expressions in any letter case. A long one is a list of its pieces.

# Finds the few lines that are worth a closer look. Arrow and DuckDB can run it.
worth_a_look:
  - '(?i)[@#]|\d\D{0,2}\d\D{0,2}\d\D{0,2}\d|\w\.\w|[0-9a-f]:[0-9a-f:]|\bdot\b|l \S+$|\bl '
  - '|l[ogi]{2,3}[nm]|log in|reg|pass|pw|pswd|auth|пароль|contrase|senha|\.д|дщпшт|куп|snap|insta'
  - '|discord|skype|telegram|kik|wechat|live|address'

# A pattern names one of these in braces.
terms:
  login: 'login|log in|logn|lgin|lgoin|loign|logim|register|regist[a-z]{0,3}|changepass(?:word)?|дщпшт|купшыеук'
  # The slash's neighbours on common keyboards, and the key that opens Minecraft's chat.
  slip: '(?:t ?/|[^\w\s<\[\"*]{1,2} ?|7)'
  # What follows "login" or "my password is" in an ordinary sentence.
  ordinary:
    - '(?![<\[])(?!(?:again|now|first|please|pl[sz]|failed|errors?|issues?|problems?|servers?|screen|page'
    - '|later|here|then|to|and|or|in|on|is|it|with|your|the|a|not|so|too|wrong|know|think|agree|guess|mean'
    - '|will|have|can|cant|dont|did|didnt|was|see|got|need|want|died|lost|love|like|l+o+l+|pass(?:word)?'
    - '|command|bonus|rewards?)[.,!?]*(?!\S))'
  octet: '(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)'
  alone: '(?<![\w$€£+#-])(?<!\d[.,:/])'
  ends: '(?![\w%]|[.,:/-]\d)'
  no_amount: '(?<!000)(?! ?(?:[$€£]|gold|coins?|dollars|credits|xp|exp|blocks|points|money|rf|eu|emc)(?!\w))'
  mail: '(?:g|hot|proton|e)mail|yahoo|outlook|icloud|yandex|gmx'
  social: 'discord\.gg|discord(?:app)?\.com/invite|[tw]a?\.me|(?:facebook|instagram|vk|snapchat)\.com'
  home_hosts: 'ddns|dyndns|duckdns|no-?ip|hopto|zapto|myftp|serve\w+|ngrok|playit|ply|aternos|minehut'
  apps: 'snap(?:chat)?|insta(?:gram)?|discord|skype|telegram|kik|wechat'
  calling:
    - '(?<![a-z])(?:call|text|txt|ring|(?:tele)?phone|cell|mobile|tel|whatsapp|number|n[uú]mero|nummer|handy'
    - '|номер|тел\w*|qq)(?![a-z])|电话|手机|微信'

# Under each mask, its patterns. The group `it` is what gets masked. Earlier patterns go first.
masks:
  '[password]':
    - '^\s*{slip}(?:{login}|l|reg|auth|д|куп)\s+{ordinary}(?P<it>\S+(?:\s+\S+){0,2})\s*$'
    - '^\s*{slip}?(?:{login}|reg)\s+(?P<it>(\S+)\s+\2)\s*$'
    - '^\s*(?:{login}|(?-i:l)|reg)\s+{ordinary}(?P<it>\S{4,}|\S*\d\S*\s+\S*\d\S*)\s*$'
    - '(?:[/\\]|\b7)(?:{login}|reg|l)\s+{ordinary}(?P<it>(\S+)(?:\s+\2)?)'
    - - '\b(?:pass ?word|passwort|pswd|pwd?|пароль|contraseña|senha)(?: ?[:=] ?| (?:is|was|ist|es|é) ){ordinary}'
      - '(?P<it>\S{3,})'
  '[e-mail]':
    - '(?P<it>(?<![\w.+-])[\w.+-]+(?:@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}| ?@ ?(?:{mail})\b(?:\.\w+)*))'
    - '(?P<it>(?<![\w.+-])[\w.+-]+(?: at | ?[(\[]at[)\]] ?)(?:(?:{mail})\.\w+|\w+\W+dot\W+(?:com|net|org|\w\w)\b))'
  '[address]':
    # 1.20.4.2 is a version, unless it has a port.
    - - '(?<![a-z\d])(?<!\d\.)(?<!version )(?<!forge )(?<!build )(?!\d(?:\.\d\d?){3}(?![:\d])|1\.\d\d?\.\d\.)'
      - '(?P<it>{octet}(?:\.{octet}){3}(?::\d+)?)(?!\.?\d)'
    - '\bip\b\D{0,12}(?P<it>\d+(?:[., ]\d+){3}(?::\d+)?)'
    - '(?<![\w:])(?P<it>(?:[\da-f]{1,4}:){5,7}[\da-f]{1,4}|[\da-f]{4}(?::[\da-f]{1,4})*::[\da-f:]*)(?![\w:])'
    - '(?<![\w.-])(?P<it>(?:[\w-]+\.)+(?:[a-z]{2,}:\d{4,5}|(?:{home_hosts})\.\w+(?::\d+)?))'
    - '\b(?:i live (?:at|on)|my address is):? (?P<it>\d+\w? [a-z]{3,}.*\b(?:st|ave|r|dr|lane|way|blvd)\w*d?.*)'
  '[contact]':
    - '(?P<it>(?:https?://)?(?:www\.)?\b(?:{social})/\S+|(?<!\S)\S{2,32}#\d{4}\b)'
    - '\b(?:{apps})(?: ?: ?| is (?=\S*(?:[\d_@]|\.\w)))(?P<it>@?\w[\w.]{3,})(?![\w:/])'
  '[phone]':
    # Coordinates are numbers with spaces too, so those count only after a + or a 0, or a word such as "call".
    - '{alone}(?P<it>\+[1-9](?:(?:[ .-]?\(|\)[ -]?|[ .-])?\d){9,14}){ends}{no_amount}'
    - '{alone}(?P<it>(?:[178][ .-]?)?(?:\(\d{3}\) ?\d{3}[ .-]?|\d{3}[.-]\d{3}[.-])\d\d-?\d\d){ends}'
    - '{alone}(?!\d\d\D\d\d\D(?:19|20)\d\d)(?P<it>\(?0[1-9](?:(?:\) |[ ./)-])?\d){8,10}){ends}'
    - '{alone}(?<!seed )(?<!seed: )(?<!seed is )(?P<it>(?:[178]\d|[2-9])\d{9}){ends}{no_amount}'
    - - '(?:{calling})(?:(?!coord|base|\bx\b)[^\d-]){0,16}?(?!\d{4}-\d\d-\d\d\b|\d\d\.\d\d\.\d{4}|\d+ \d\d \d{3})'
      - '(?P<it>\+?\(?\d(?:(?:\) |[ .)-])?\d){6,13}){ends}{no_amount}'
