"""How `best` does with little to learn from, beside the message count and `paper`.

    python benchmarks/small_servers.py LOGS...                 each trained on 1,400 messages, or on half
    python benchmarks/small_servers.py LOGS --curve            trained on 500 messages and more

LOGS is a server's folder, or its chat and event files joined by a comma. A curve trains on the messages just before
the last quarter, and always tests on that quarter. `best` is shown with and without a built-in description.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "src"))
import worldchat

SMALL, SIZES = 1400, (500, 1000, 2000, 5000, 20_000)
BUILT_INS = {"death": "deaths", "kill": "fights", "fight": "fights"}


def judge(early, late, events, kind, settings):
    """A row for each setting and model. Training sees no event after its last message."""
    known = events[events.time.between(early.time.iloc[0], early.time.iloc[-1])]
    plain = {"name": kind, "type": kind}
    models = {name: (plain, name) for name in ("volume", "paper", "no_text", "regression", "best")}
    models["best, described"] = plain | {"sounds_like": BUILT_INS[kind]}, "best"
    for task, span in settings:
        for name, (activity, model) in models.items():
            try:
                trained = worldchat.train(early, known, activity, span, task=task, model=model)
            except worldchat.WorldchatError:  # no message lies near an event
                continue
            auc = worldchat.evaluate(worldchat.score(trained, late, events)).auc[0]
            counts = {"messages": len(early), "events": (known.type == kind).sum()}
            yield counts | {"setting": f"{task} {span}", "model": name, "auc": auc}


def sides(chat, curve):
    if not curve:
        return [(chat[: (cut := min(SMALL, len(chat) // 2))], chat[cut:])]
    cut = len(chat) * 3 // 4
    return [(chat[cut - size : cut], chat[cut:]) for size in (*(size for size in SIZES if size < cut), cut)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", nargs="+", metavar="LOGS")
    parser.add_argument("--curve", action="store_true")
    parser.add_argument("--type", choices=BUILT_INS, default="death")
    parser.add_argument("--spans", nargs="*", default=["30s", "2min", "10min"], help="of detection")
    parser.add_argument("--forensics", nargs="*", default=["1min"], metavar="SPAN")
    options, rows = parser.parse_args(), []
    settings = [("detection", span) for span in options.spans] + [("forensics", s) for s in options.forensics]
    for logs in options.logs:
        chat, events = worldchat.read_logs(*logs.split(","))
        for early, late in sides(chat, options.curve):
            rows += [{"logs": logs} | row for row in judge(early, late, events, options.type, settings)]
    table = pd.DataFrame(rows)
    aucs = table.pivot_table("auc", ["logs", "messages", "events", "setting"], "model", sort=False)
    print(
        aucs.round(3).to_string(), aucs.groupby("setting", sort=False).mean().round(3).to_string(), sep="\n\n"
    )
    for rival in ("volume", "paper"):
        lead = aucs[["best", "best, described"]].sub(aucs[rival], axis=0)
        print(
            f"Of {len(aucs)}, behind {rival}: {(lead < 0).sum().to_dict()}, by .05: {(lead < -0.05).sum().to_dict()}"
        )


if __name__ == "__main__":
    main()
