"""The descriptions that `init` writes, so that a first run finds something without events.

They are model-written. Each is a spread of short lines that name few things, since a noun such as "diamonds" would
draw every line about diamonds.
"""

from collections.abc import Iterable

STARTERS = {
    "fights": [
        "help, I am being attacked",
        "he is shooting at me",
        "stop hitting me",
        "get him, attack!",
        "he is trying to kill me",
        "he is chasing me, run!",
        "why did you kill me",
        "fight me, coward",
    ],
    "trades": [
        "does anyone want to buy this?",
        "selling cheap, make me an offer",
        "how much do you want for it?",
        "what is your price?",
        "I will pay you 50 for that",
        "want to trade?",
        "I'll trade you this for that",
        "ok, it's a deal",
        "wts my gear, pm me with an offer",
        "wtb supplies, paying well",
    ],
    "calls_for_help": [
        "can someone help me?",
        "I need help, please",
        "help! somebody, quick",
        "I am stuck and cannot get out",
        "I am lost, how do I get back?",
        "is an admin online?",
        "please come and save me, I am dying",
        "can anyone show me how to do this?",
    ],
    "quarrels": [
        "you are an idiot",
        "you're so stupid",
        "shut up",
        "nobody likes you",
        "fuck you",
        "fuck off, asshole",
        "you liar",
        "you thief, you stole from me",
        "you suck, loser",
        "you are trash at this game, noob",
        "I hate you",
        "go to hell, bitch",
        "you are useless and ugly",
        "what is wrong with you, moron",
        "you're a pathetic piece of shit",
    ],
}


def starters_beside(names: Iterable[str]) -> dict[str, list[str]]:
    """Under names that these activities do not have."""
    taken = set(names)
    return {f"{name}_described" if name in taken else name: lines for name, lines in STARTERS.items()}
