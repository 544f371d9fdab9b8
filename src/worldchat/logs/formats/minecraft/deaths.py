"""The game's English death messages, old and new, and the cause that each one names."""

import re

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

_CAUSES = [(cause, re.compile(rf"(?:{said})(?: |$)")) for cause, said in (_PHRASES | _ATTACKS).items()]
DEATH = rf"(?:{'|'.join((_PHRASES | _ATTACKS).values())})(?: |$)"


def cause_of(message: str, players: set[str]) -> str:
    """The mob, `player`, or a word such as `lava`. It is never a player's name, nor one that they gave."""
    message = message[:200]
    for cause, phrase in _CAUSES:
        if found := phrase.match(message):
            attacker = re.split(" using | with ", message[found.end() :])[0] if cause in _ATTACKS else ""
            if players.intersection(re.findall(r"[\w.]+", attacker)):
                return "player"
            return attacker if attacker in MOBS else cause
    return "other"
