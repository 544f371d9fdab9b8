"""Hides the chat's true places, infers them from the events, and prints the share placed and the error.

    python benchmarks/places.py ../shared/data/minecraft-building/{chat,events}.csv.gz
    python benchmarks/places.py        # the simulated world

The simulated kills have no place in the logs, and get the mean place of the party's last minute of chat. That
flatters the error there. "By chance" is the error of the same places dealt out at random.
"""

import sys
from dataclasses import replace

import numpy as np

from worldchat.corpus.encoding import encode_events, encode_messages
from worldchat.logs.normalising import read_logs
from worldchat.regions.places import infer_places
from worldchat.simulation.world import simulate

if sys.argv[1:]:
    chat, events = read_logs(*sys.argv[1:])
else:
    print("Simulated data.")
    world = simulate()
    chat, events = read_logs(world.chat, world.events)
messages = encode_messages(chat)
nowhere = np.full(len(messages), np.nan)
found = infer_places(replace(messages, x=nowhere, y=nowhere), encode_events(events, messages))
true, inferred = (messages.x + 1j * messages.y)[found.rows], found.events.x + 1j * found.events.y
print(f"{len(true) / len(messages):.0%} of {len(messages):,} messages placed, within {found.within} s")
for name, guess in (("error", inferred), ("by chance", np.random.default_rng(0).permutation(inferred))):
    print(
        "{}: median {:.1f}, 90th percentile {:.1f}".format(
            name, *np.nanquantile(abs(guess - true), [0.5, 0.9])
        )
    )
