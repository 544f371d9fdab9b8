from dataclasses import replace

import numpy as np
import pyarrow as pa
from support.worlds import SECOND

from worldchat.corpus.encoding import encode_chat
from worldchat.logs.schema import CHAT
from worldchat.players.flagged import flagged_table


def items(*lines, silent=()):
    """Lines are a second, a speaker, a text and maybe more columns. Those with `!` are flagged."""
    rows = [
        {"time": at * SECOND, "speaker": speaker, "text": text, "id": f"m{n}"} | (more[0] if more else {})
        for n, (at, speaker, text, *more) in enumerate(sorted(lines, key=lambda line: line[0]))
    ]
    messages = encode_chat(pa.Table.from_pylist(rows, CHAT), ["chat"])
    scores = {"abuse": {n: 5.0 for n, row in enumerate(rows) if "!" in row["text"]}}
    named = replace(messages, other_names={name: name for name in silent})
    table = (
        flagged_table(named, messages.world.astype(np.int64), scores, {}).to_pandas().fillna({"target": ""})
    )
    shared = ["speaker", "target", "target_named", "mutual"]
    return sorted((*item[shared].iloc[0], len(item)) for _, item in table.groupby("item"))


def test_an_hours_harassment_is_one_item_and_one_retort_is_no_banter():
    insults = [(50 * n, "Rook", "mira is a fool!" if n % 24 == 1 else "fool!") for n in range(72)]
    others = [(50 * n + 9, "Cy", "anyone got wood") for n in range(72)]
    found = items((-5, "Mira_77", "hello"), (905, "Mira_77", "rook you pig!"), *insults, *others)
    assert found == [("Mira_77", "Rook", True, False, 1), ("Rook", "Mira_77", True, False, 72)]


def test_banter_goes_both_ways_and_a_long_pause_or_another_world_parts_items():
    banter = [(10 * n, ["Ann", "Bob"][n % 2], "noob!") for n in range(6)]
    found = items(*banter, (9000, "Ann", "noob!"), (5, "Ann", "noob!", {"world": "other"}))
    alone = ("Ann", "", False, False, 1)
    assert found == [alone, alone, ("Ann", "Bob", False, True, 3), ("Bob", "Ann", False, True, 3)]


def test_a_target_may_be_a_recipient_or_silent_but_no_mere_word():
    lines = [
        (0, "Ann", "fool!", {"recipient": "Bob"}),
        (5, "Ann", "Quillon is a fool!"),
        (9000, "Ann", "idiot!"),
    ]
    assert [item[1] for item in items(*lines, silent=["Quillon", "Idiot"])] == ["", "Bob", "Quillon"]
