"""What happened, as text: Markdown for a staff channel, and the last lines of a run."""

import re
from collections import Counter

from worldchat.history.happenings import COMING_AND_GOING, Happening
from worldchat.history.logbook import Logbook
from worldchat.history.overview import Overview
from worldchat.logs.contacts import mask_contacts
from worldchat.logs.slurs import mask_slurs
from worldchat.report.privacy import Privacy
from worldchat.report.prose import lasting, reason, sentence, standouts
from worldchat.results.tables import Row
from worldchat.times import MICROSECONDS, to_text
from worldchat.wording import counted, printable, readable, short

# What starts markup, and the colon or dot that makes a link of an address. An _ inside a word starts none.
_MARKUP = re.compile(r"[\\`*~|<>\[\]#&$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S\D|//)|(?<=\w)\.(?=[^\W\d]{2})")
_LONGEST_QUOTE = 160
_TOLD = 5
_TYPES, _NAMED = 8, 10


def markdown(overview: Overview) -> str:
    period, book = overview.period, overview.book
    simulated, estimated, shareable = book.settings.simulated, book.people.estimated, Privacy(book).shareable
    blocks = [f"# What happened: {period.label} ({period.timezone})"]
    blocks += ["Simulated data: the world and its players are made up."] if simulated else []
    if not (overview.messages or overview.events or overview.present):
        return ""
    types = _tally([pair for pair in overview.types if pair[0] not in COMING_AND_GOING][:_TYPES])
    totals = f"{counted(len(overview.present), 'player')} and {counted(overview.messages, 'message')}."
    blocks.append(totals + f" In all: {types}." * bool(types))
    items = [_item(n, shareable(one), lines, overview) for n, (one, lines) in enumerate(overview.top, 1)]
    blocks += ["## Incidents and events", "\n".join(items) or "Nothing stood out."]
    present = [f"**{escape(row['player'])}** ({_doings(row)})" for row in overview.present]
    hours = " Hours are estimated from chat where joins and leaves are missing." * estimated
    blocks += ["## Who was there", _some(present) + hours]
    new = _some([f"**{escape(row['player'])}**" for row in overview.new])
    blocks += ["## Who is new", "The logs begin here, so everyone is. " * overview.from_the_start + new]
    return "\n\n".join(blocks) + "\n"


def escape(text: str, longest: int = 60) -> str:
    """Players' text, so that it is fit to post, and no markup, no link, no mention and no second line."""
    text = short(mask_slurs(mask_contacts(text)), longest)
    text = _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))
    return text.replace("@", "@\N{ZERO WIDTH SPACE}")


def closing_lines(book: Logbook, privacy: Privacy) -> str:
    """For the terminal. Without quotes, they hold no names, times or words."""
    named, timezone = privacy.quotes, book.whole.timezone
    top = [privacy.shareable(one) for one in book.happenings.top(book.happenings.within(book.whole), _TOLD)]
    lines = ["What happened, the most notable first:"] if top else ["Nothing in the logs stood out."]
    for one in top:
        said = "".join(short(piece.text) if piece.is_player else piece.text for piece in sentence(one, named))
        words = f": {', '.join(map(readable, one.words[:4]))}" if one.words else ""
        words = words if named else f" ({reason(one)})"
        when = to_text(one.start, timezone)[:16] + "  " if named else ""
        lines.append(f"  {when}{short(mask_contacts(said + words), 150)}")
    if named and (people := standouts(book)):
        lines.append("Who stands out:")
        lines += [
            f"  {one.title}: {short(one.player)} ({one.detail}{', guessed' * one.guessed})" for one in people
        ]
    lines.append("`worldchat explore` shows the chat behind any day, player or event.")
    return "\n".join(printable(mask_slurs(mask_contacts(line))) for line in lines)


def _item(number: int, one: Happening, lines: list[Row], overview: Overview) -> str:
    when = to_text(one.start, overview.period.timezone)[11 if overview.period.whole_days == 1 else 0 : 16]
    said = "".join(f"**{escape(text)}**" if is_player else _spaced(text) for text, is_player in sentence(one))
    facts = [f"in {escape(one.world)}"] * (len(overview.book.worlds) > 1 and bool(one.world)) + [reason(one)]
    if one.words:
        facts.append("words: " + ", ".join(escape(readable(word)) for word in one.words[:5]))
    if one.also:
        facts.append("also " + _tally(Counter(other.type for other in one.also).most_common(3)))
    indent = " " * len(f"{number}. ")
    quoted = [
        f"\n{indent}- **{escape(line['speaker'])}**: {escape(line['text'], _LONGEST_QUOTE)}" for line in lines
    ]
    return f"{number}. {when} {said} — {'; '.join(facts)}." + "".join(quoted)


def _tally(counts: list[tuple[str, int]]) -> str:
    return ", ".join(f"{escape(kind or 'untyped')} ({number:,})" for kind, number in counts)


def _spaced(text: str) -> str:
    """Escaped, with the spaces at its ends."""
    return " " * text.startswith(" ") + escape(text, 200) + " " * (text.endswith(" ") and bool(text.strip()))


def _doings(row: Row) -> str:
    doings = [counted(row["messages"], "message")] if row["messages"] or not row["hours"] else []
    return ", ".join(doings + [lasting(row["hours"] * 3600 * MICROSECONDS)] * bool(row["hours"]))


def _some(listed: list[str]) -> str:
    more = f" and {len(listed) - _NAMED:,} more" if len(listed) > _NAMED else ""
    return f"{', '.join(listed[:_NAMED])}{more}." if listed else "Nobody."
