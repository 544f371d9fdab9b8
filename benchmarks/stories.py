"""How many real events get a story, and how many get one when moved to a moment at which nothing happened.

    python benchmarks/stories.py ../shared/data/ss13-fights/{chat,events}.csv.gz --type fight --since 2017-02-12
    python benchmarks/stories.py LOGS --type death

The events are moved by other means than those that set the threshold: each to any moment of its world that is two
minutes from every event of its type. Only those count at which a participant spoke within so many seconds.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from worldchat.config.tasks import Conversations
from worldchat.corpus.encoding import encode_messages
from worldchat.logs.normalising import read_logs
from worldchat.results.parquet import write_parquet
from worldchat.stories.excerpt import Languages, is_player
from worldchat.stories.query import queries_of, with_both_sides
from worldchat.stories.storyteller import Storyteller
from worldchat.times import MICROSECONDS, to_microseconds

TRIES, MOST, WITHIN = 3000, 800, (120, 60)


def spoke(messages, query, seconds):
    then = messages[
        messages.between(query.time - seconds * MICROSECONDS, query.time + seconds * MICROSECONDS + 1)
    ]
    return (is_player(then, query.players) & (np.array(then.worlds)[then.world] == query.world)).any()


def moved(queries, messages, since, random):
    """Each to one of its world's moments at which a participant spoke, if one is found."""
    for query in random.choice(queries, MOST):
        if query.world not in messages.worlds:
            continue
        world = (messages.world == messages.worlds.index(query.world)) & (messages.time >= since)
        said = messages.time[world & is_player(messages, query.players)]
        if not len(said):
            continue
        busy = np.array([other.time for other in queries if other.world == query.world])
        reach = WITHIN[0] * MICROSECONDS
        times = random.integers(said[0] - reach, said[-1] + reach, TRIES)
        heard = np.searchsorted(said, times + reach) > np.searchsorted(said, times - reach)
        quiet = np.searchsorted(busy, times + reach) == np.searchsorted(busy, times - reach)
        yield from (replace(query, time=int(time)) for time in times[heard & quiet][:1])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("chat")
    parser.add_argument("events", nargs="?")
    parser.add_argument("--type", required=True)
    parser.add_argument("--since", default="1970-01-01", help="judge only the events from this date on")
    arguments = parser.parse_args()
    chat, events = read_logs(arguments.chat, arguments.events)
    messages, since = encode_messages(chat), to_microseconds(arguments.since, "UTC")
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "chat.parquet"), Path(folder, "events.parquet")
        for path, table in zip(paths, (chat, events), strict=True):
            write_parquet(path, table)
        teller = Storyteller(*paths, messages, Languages([], [], messages), Conversations())
        real = queries_of(events.filter(pc.equal(events["type"], arguments.type)))
        real = with_both_sides([query for query in real if query.time >= since], teller.events)
        for name, queries in (
            ("real", real),
            ("moved", moved(real, messages, since, np.random.default_rng(1))),
        ):
            queries = [query for query in queries if spoke(messages, query, WITHIN[0])]
            told = np.array([len(teller.tell(excerpt)) > 0 for excerpt in teller.around(queries)])
            for seconds in WITHIN:
                among = told[[spoke(messages, query, seconds) for query in queries]]
                print(
                    f"{name}, a participant spoke within {seconds} s: {among.mean():.0%} of {len(among)} told"
                )


if __name__ == "__main__":
    main()
