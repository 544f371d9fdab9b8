"""Masks what players give away in chat: contact details, and passwords typed without their command's slash."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MAY_GIVE_AWAY = (
    r"(?i)[@#]|\d\D{0,2}\d\D{0,2}\d\D{0,2}\d|\w\.\w|[0-9a-f]:[0-9a-f:]|\bdot\b|l \S+$|\bl |l[ogi]{2,3}[nm]|log in"
    r"|reg|pass|pw|pswd|auth|пароль|contrase|senha|\.д|дщпшт|куп|snap|insta|discord|skype|telegram|kik|wechat"
    r"|live|address"
)
"""Finds the few lines that are worth a closer look. Arrow and DuckDB can run it."""

_LOGIN = (
    "login|log in|logn|lgin|lgoin|loign|logim|register|regist[a-z]{0,3}|changepass(?:word)?|дщпшт|купшыеук"
)
# The slash's neighbours on common keyboards, and the key that opens Minecraft's chat.
_SLIP = r"(?:t ?/|[^\w\s<\[\"*]{1,2} ?|7)"
# What follows "login" or "my password is" in an ordinary sentence.
_ORDINARY = (
    r"(?![<\[])(?!(?:again|now|first|please|pl[sz]|failed|errors?|issues?|problems?|servers?|screen|page|later|here|then"
    r"|to|and|or|in|on|is|it|with|your|the|a|not|so|too|wrong|know|think|agree|guess|mean|will|have|can|cant|dont"
    r"|did|didnt|was|see|got|need|want|died|lost|love|like|l+o+l+|pass(?:word)?|command|bonus|rewards?)[.,!?]*(?!\S))"
)
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_ALONE, _ENDS = r"(?<![\w$€£+#-])(?<!\d[.,:/])", r"(?![\w%]|[.,:/-]\d)"
_NO_AMOUNT = r"(?<!000)(?! ?(?:[$€£]|gold|coins?|dollars|credits|xp|exp|blocks|points|money|rf|eu|emc)(?!\w))"
_MAIL = "(?:g|hot|proton|e)mail|yahoo|outlook|icloud|yandex|gmx"
_SOCIAL = r"discord\.gg|discord(?:app)?\.com/invite|[tw]a?\.me|(?:facebook|instagram|vk|snapchat)\.com"
_HOME_HOSTS = r"ddns|dyndns|duckdns|no-?ip|hopto|zapto|myftp|serve\w+|ngrok|playit|ply|aternos|minehut"
_APPS = "snap(?:chat)?|insta(?:gram)?|discord|skype|telegram|kik|wechat"
_CALLING = (
    r"(?<![a-z])(?:call|text|txt|ring|(?:tele)?phone|cell|mobile|tel|whatsapp|number|n[uú]mero|nummer|handy|номер|тел\w*"
    r"|qq)(?![a-z])|电话|手机|微信"
)
# The group `it` is what gets masked. Earlier patterns go first.
_PATTERNS = {
    "[password]": [
        rf"^\s*{_SLIP}(?:{_LOGIN}|l|reg|auth|д|куп)\s+{_ORDINARY}(?P<it>\S+(?:\s+\S+){{0,2}})\s*$",
        rf"^\s*{_SLIP}?(?:{_LOGIN}|reg)\s+(?P<it>(\S+)\s+\2)\s*$",
        rf"^\s*(?:{_LOGIN}|(?-i:l)|reg)\s+{_ORDINARY}(?P<it>\S{{4,}}|\S*\d\S*\s+\S*\d\S*)\s*$",
        rf"(?:[/\\]|\b7)(?:{_LOGIN}|reg|l)\s+{_ORDINARY}(?P<it>(\S+)(?:\s+\2)?)",
        rf"\b(?:pass ?word|passwort|pswd|pwd?|пароль|contraseña|senha)(?: ?[:=] ?| (?:is|was|ist|es|é) )"
        rf"{_ORDINARY}(?P<it>\S{{3,}})",
    ],
    "[e-mail]": [
        rf"(?P<it>(?<![\w.+-])[\w.+-]+(?:@[\w-]+(?:\.[\w-]+)*\.[a-z]{{2,}}| ?@ ?(?:{_MAIL})\b(?:\.\w+)*))",
        r"(?P<it>(?<![\w.+-])[\w.+-]+(?: at | ?[(\[]at[)\]] ?)"
        rf"(?:(?:{_MAIL})\.\w+|\w+\W+dot\W+(?:com|net|org|\w\w)\b))",
    ],
    "[address]": [
        # 1.20.4.2 is a version, unless it has a port.
        rf"(?<![a-z\d])(?<!\d\.)(?<!version )(?<!forge )(?<!build )(?!\d(?:\.\d\d?){{3}}(?![:\d])|1\.\d\d?\.\d\.)"
        rf"(?P<it>{_OCTET}(?:\.{_OCTET}){{3}}(?::\d+)?)(?!\.?\d)",
        r"\bip\b\D{0,12}(?P<it>\d+(?:[., ]\d+){3}(?::\d+)?)",
        r"(?<![\w:])(?P<it>(?:[\da-f]{1,4}:){5,7}[\da-f]{1,4}|[\da-f]{4}(?::[\da-f]{1,4})*::[\da-f:]*)(?![\w:])",
        rf"(?<![\w.-])(?P<it>(?:[\w-]+\.)+(?:[a-z]{{2,}}:\d{{4,5}}|(?:{_HOME_HOSTS})\.\w+(?::\d+)?))",
        r"\b(?:i live (?:at|on)|my address is):? (?P<it>\d+\w? [a-z]{3,}.*\b(?:st|ave|r|dr|lane|way|blvd)\w*d?.*)",
    ],
    "[contact]": [
        rf"(?P<it>(?:https?://)?(?:www\.)?\b(?:{_SOCIAL})/\S+|(?<!\S)\S{{2,32}}#\d{{4}}\b)",
        rf"\b(?:{_APPS})(?: ?: ?| is (?=\S*(?:[\d_@]|\.\w)))(?P<it>@?\w[\w.]{{3,}})(?![\w:/])",
    ],
    "[phone]": [
        # Coordinates are numbers with spaces too, so those count only after a + or a 0, or a word such as "call".
        rf"{_ALONE}(?P<it>\+[1-9](?:(?:[ .-]?\(|\)[ -]?|[ .-])?\d){{9,14}}){_ENDS}{_NO_AMOUNT}",
        rf"{_ALONE}(?P<it>(?:[178][ .-]?)?(?:\(\d{{3}}\) ?\d{{3}}[ .-]?|\d{{3}}[.-]\d{{3}}[.-])\d\d-?\d\d){_ENDS}",
        rf"{_ALONE}(?!\d\d\D\d\d\D(?:19|20)\d\d)(?P<it>\(?0[1-9](?:(?:\) |[ ./)-])?\d){{8,10}}){_ENDS}",
        rf"{_ALONE}(?<!seed )(?<!seed: )(?<!seed is )(?P<it>(?:[178]\d|[2-9])\d{{9}}){_ENDS}{_NO_AMOUNT}",
        rf"(?:{_CALLING})(?:(?!coord|base|\bx\b)[^\d-]){{0,16}}?"
        rf"(?!\d{{4}}-\d\d-\d\d\b|\d\d\.\d\d\.\d{{4}}|\d+ \d\d \d{{3}})"
        rf"(?P<it>\+?\(?\d(?:(?:\) |[ .)-])?\d){{6,13}}){_ENDS}{_NO_AMOUNT}",
    ],
}
_COMPILED = [(re.compile(one, re.IGNORECASE), mask) for mask, listed in _PATTERNS.items() for one in listed]
_WORTH_A_LOOK = re.compile(MAY_GIVE_AWAY)


def mask_contacts(text: str) -> str:
    """Coordinates, prices, versions, dates and times stay as they are."""
    for pattern, mask in _COMPILED if _WORTH_A_LOOK.search(text) else ():
        for found in reversed(list(pattern.finditer(text))):
            text = text[: found.start("it")] + mask + text[found.end("it") :]
    return text


def without_contacts(texts: pa.StringArray) -> pa.StringArray:
    suspect = pc.match_substring_regex(texts, MAY_GIVE_AWAY).fill_null(False)
    masked = [mask_contacts(text) for text in texts.filter(suspect).to_pylist()]
    return pc.replace_with_mask(texts, suspect, pa.array(masked, texts.type))


def gives_away(texts: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.not_equal(texts, without_contacts(texts.combine_chunks())).fill_null(False))
