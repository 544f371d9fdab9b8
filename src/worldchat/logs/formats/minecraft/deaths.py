"""English death messages, the game's own and those of plugins, and the cause that each one names."""

import re

from worldchat.logs.formats.shared.display_names import known_player
from worldchat.logs.identities import Roster

Event = tuple[str, str | None, list[str]]
"""Type, name and participants."""

# How each message goes on after the victim's name. Where several fit, the first counts.
_PHRASES = {
    "void": "fell out of the world|fell from a high place and fell out of the world"
    "|didn't want to live in the same world as|was knocked into the void by",
    "fall": "hit the ground too hard|fell from a high place|fell off (?:a ladder|scaffolding|some [a-z ]*vines)"
    "|fell out of the water|fell while climbing|fell into a patch of|fell too far and was finished by"
    "|was doomed to fall|was shot off (?:a ladder|some vines) by|was blown from a high place by"
    "|was impaled on a stalagmite",
    "flight": "experienced kinetic energy",
    "lava": "tried to swim in lava",
    "magma": "discovered (?:the )?floor was lava|walked into (?:the )?danger zone due to",
    "fire": "went up in flames|burned to death|walked into (?:a )?fire|was burn(?:t|ed) to a crisp",
    "drowning": "drowned",
    "dehydration": "died from dehydration",
    "suffocation": "suffocated in a wall",
    "cramming": "was squished too much",
    "starvation": "starved to death",
    "freezing": "froze to death|was frozen to death by",
    "cactus": "was pricked to death|walked into a cactus",
    "berry bush": "was poked to death by a sweet berry bush",
    "lightning": "was struck by lightning",
    "falling block": "was squashed by a falling (?:anvil|block)|was skewered by a falling stalactite",
    "firework": "went off with a bang",
    "withering": "withered away",
    "world border": "left the confines of this world",
    "thorns": "was killed (?:by .+ )?(?:while |whilst )?trying to hurt",
    "bed": r"was killed by \[?Intentional Game Design\]?",
    "Warden": "was obliterated by a sonically-charged shriek",
    "Ender Dragon": "was roasted in dragon(?:'s)? breath",
    "Wither": "was shot by a (?:skull from|.+'s skull)",
}
# These go on with the attacker, who is then the cause.
_ATTACKS = {
    "melee": "was (?:slain|smashed|speared|impaled|squashed) by|got finished off by",
    "projectile": "was (?:shot|fireballed|pummeled) by",
    "explosion": "was blown up by|blew up",
    "Bee": "was stung to death by|was stung to death",
    "magic": "was killed by",
    "other": "died because of|was killed(?: whil(?:e|st) fighting .+)?$|died$",
}
_MOB_NAMES = """Bee, Blaze, Bogged, Breeze, Cave Spider, Creaking, Creeper, Dolphin, Drowned, Elder Guardian,
Ender Dragon, Enderman, Endermite, Evoker, Ghast, Giant, Goat, Guardian, Hoglin, Husk, Illusioner, Iron Golem,
Llama, Magma Cube, Nautilus, Panda, Parched, Phantom, Piglin, Piglin Brute, Pillager, Polar Bear, Pufferfish,
Ravager, Shulker, Silverfish, Skeleton, Slime, Spider, Stray, Trader Llama, Vex, Villager, Vindicator, Warden,
Witch, Wither, Wither Skeleton, Wolf, Zoglin, Zombie, Zombie Nautilus, Zombie Pigman, Zombie Villager,
Zombified Piglin"""
MOBS = frozenset(name.strip() for name in _MOB_NAMES.split(","))

# Left to `re` to compile on first use, since every run imports every format to detect its files.
_CAUSES = [(cause, rf"(?:{said})(?: |$)") for cause, said in (_PHRASES | _ATTACKS).items()]
DEATH = rf"(?:{'|'.join((_PHRASES | _ATTACKS).values())})(?: |$)"

_DETAILS = (
    r"(?:(?:[,.]| (?:using|with|wielding|from|in|at|for|to)) .*|'s (?i:(?:\w+ )?(?:sword|axe|bow)\b).*)?$"
)
_CREDITED = re.compile(
    rf"\b(?:by|escape|fighting|hurt|due to|because of|world as|skull from|hands of) (?=(.+?){_DETAILS})"
)
# Players name their items, and may name them after each other.
_ITEM = re.compile(r" using .*|(?:with|from) \[[^\]]*\]|by \[.*\] (?=(?:whil\w+ )?trying)")

_DEADLY = (
    "killed|slain|slew|slayed|murdered|slaughtered|assassinated|executed|eliminated|destroyed|wrecked|rekt|pwned"
    "|obliterated|annihilated|vanquished|butchered|massacred|decapitated|beheaded|stabbed|sniped|shot|mauled"
    "|eaten|devoured|crushed|impaled|skewered|incinerated|vapori[sz]ed|blown (?:up|apart|away)|(?:cut|struck|taken"
    "|shot|gunned) down|finished off|taken out|defeated|sliced|(?:knocked|pushed|thrown) (?:off|into)"
)
_DYING = (
    r"(?:died|perished|is dead|drowned|exploded|starved|suffocated|bled out|blew up|committed suicide)"
    r"(?:\W*$|,| \(| (?:from|of|to|in|at|on|by|while|whilst|after|trying|because|due|when|a horrible)\b)"
    r"|.*\bto (?:death|(?:his|her|their|a \w+) (?:death|doom|demise)|pieces|bits|smithereens|a crisp)\b"
    r"|(?:took|ended|lost) (?:his|her|their) (?:own )?life|killed (?:him|her|them)sel(?:f|ves)"
    r"|fell (?:off|into (?:the void|lava))|burn(?:ed|t) (?:in|alive)|met (?:his|her|their) (?:end|maker|demise|doom)"
)
_MARK = r"death|☠|💀|✝|†|\brip\b"
_ADVERB = r"(?:just |(?!near|bare|hard|narrow)\w+ly )?"
_PASSIVE = rf"(?:was|got|has been|has just been) {_ADVERB}"
_SUFFERED = rf"(?i){_PASSIVE}(?:{_DEADLY})\b|(?:{_DEADLY}) by |(?:has )?{_ADVERB}(?:{_DYING})|{DEATH}"
_TO_DEATH = r"(?!was |got )\w+(?= .+ to (?:death|pieces|bits)\b)"
_INFLICTED = rf"(?i)(?:has )?{_ADVERB}(?:{_DEADLY}|{_TO_DEATH}) (?!by )(.+?){_DETAILS}"
_A_MOB = rf"(?:an? |the )?({'|'.join(sorted(MOBS, key=len, reverse=True))})\b"
_MOB = rf"(?i)\b(?:by|to|from) {_A_MOB}"
_MOB_FIRST = rf"(?i)^{_A_MOB} (?:has )?(?:{_DEADLY}|blew up) (?!by )(.+?)[.!]*$"
_ELEMENTS = {
    "lava": "lava",
    "void": "void",
    "drown": "drowning",
    "fell|fall": "fall",
    "fire|burn|flame": "fire",
}
_ELEMENTS |= {"explo|blown|blew": "explosion", "starv": "starvation", "suffocat": "suffocation"}
REWORDED = rf"(?i)\b(?:{_DEADLY}|died|perished|dead|doom|demise|life|suicide|bled|met|pieces|bits|crisp|by)\b|{_MARK}"
REWORDED += (
    r"|drown|explo|starv|suffocat|blew| (?:fell|hit|tried|went|burned|burnt|froze|was|walked|withered) "
)
_PAST = r"(?:was|got|\w+ed|gave|forgot|fell|went|took|ate|lost|became|thought|ran|froze|flew|sank|met) "
_HARMLESS = (
    r"(?i)sleep|slept|\bbed\b|woke|afk|reviv|\bjoin|team|party|kick|\bbann|mute|vote|level|unlock|obtain|earn"
    r"|complet|reach|teleport|enter|start|receiv|claim|summon|spawn|changed|\bset\b|\d|down\b|knocked|connect|logg"
    r"|issued|moved|promot|grant|given|activat|discover|tame|craft|trad|paid|us(?:ed|ing) "
)


def is_tag(tag: str, players: Roster) -> bool:
    """A team's prefix looks like the `/say` of a player or of the console."""
    return tag.lower() not in ("server", "rcon", "console", "@") and not players.find(tag)


def subject(shown: str, players: Roster) -> str | None:
    """The known player with whom a line of the server's begins, unless someone typed the line."""
    if (plugin := re.match(r"(\w+) ?[>»] ", shown)) and is_tag(plugin[1], players):
        shown = shown[plugin.end() :]
    typed = shown.startswith("* ") or re.search(r"[:>»]", re.sub(r"\[[^\]]*\]", "", shown).lstrip("»>"))
    if typed or (shown.startswith("[") and not is_tag(shown[1:].split("]")[0], players)):
        return None
    return known_player(shown, players)


def events_of(victim: str, cause: str, killer: str | None) -> list[Event]:
    """A death by another player's hand is also a kill."""
    death: Event = ("death", "player" if killer and cause in _ATTACKS else cause, [victim])
    return [death, ("kill", cause, [killer, victim])] if killer and killer != victim else [death]


def cause_of(message: str, players: Roster) -> tuple[str, str | None]:
    """The mob or a word such as `lava`, which is never a name that a player gave; and the player whom the
    game credits."""
    message = message[:200].rstrip(".!")
    cause = next((cause for cause, phrase in _CAUSES if re.match(phrase, message)), "other")
    credited = _CREDITED.findall(_ITEM.sub("", message))
    if credited and credited[0] in MOBS:
        return credited[0] if cause in _ATTACKS and " fighting " not in message else cause, None
    # In `struck by lightning whilst fighting Mira` the player comes second.
    return cause, next(filter(None, (known_player(shown, players) for shown in credited)), None)


def reworded(line: str, players: Roster) -> list[Event]:
    """A known player, and then words of dying or killing. After a mark such as ☠ any words will do."""
    name, before, rest = _split(re.sub(_MOB_FIRST, r"\2 was killed by \1", line), players)
    if name is None:
        return []
    if (found := re.match(_INFLICTED, rest)) and (victim := known_player(found[1], players)):
        return events_of(victim, "other", name)
    mob, others = re.search(_MOB, rest), players.find(rest)
    by_mob = mob and mob[0].lower().startswith("by") and re.match(_PASSIVE, rest)
    is_marked = re.search(_MARK, before, re.IGNORECASE) and not found
    if not (re.match(_SUFFERED, rest) or by_mob or (is_marked and (not others or _CREDITED.search(rest)))):
        return []
    return _as_reworded(name, rest, players)


def guessed(line: str, players: Roster) -> list[Event]:
    """What a modded server tells everyone of a player, in the past tense, is nearly always how they died."""
    name, before, rest = _split(line, players)
    is_death = name and not before and re.match(_PAST, rest) and not re.search(_HARMLESS, rest)
    return _as_reworded(name, rest, players) if name and is_death and not re.match(_INFLICTED, rest) else []


def _split(line: str, players: Roster) -> tuple[str | None, str, str]:
    """The player with whom a line begins, and what stands before and after them."""
    if not (found := players.find(line[:300])):
        return None, "", ""
    before, rest = (
        line[: found[0].start],
        re.sub(r"^ ?(?:\[[^\]]*\]|\([^)]*\))", "", line[found[0].end : 300]),
    )
    name = subject(line[: found[0].end], players) if rest.startswith(" ") else None
    return name, before, rest.strip().rstrip(".! ")


def _as_reworded(victim: str, rest: str, players: Roster) -> list[Event]:
    cause, killer = cause_of(re.sub(r"^died to ", "was slain by ", rest), players)
    if not killer and (mob := re.search(_MOB, rest)):
        cause = mob[1].title()
    elif not killer and cause == "other":
        cause = next((cause for sign, cause in _ELEMENTS.items() if re.search(sign, rest)), cause)
    return events_of(victim, cause, killer)
