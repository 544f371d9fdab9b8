"""What happened, as text: Markdown for a staff channel, and the last lines of a run."""

import re
from collections import Counter

from worldchat.history.gathering import COMING_AND_GOING, LAG, Happening
from worldchat.history.logbook import Logbook
from worldchat.history.overview import Overview
from worldchat.history.periods import Period
from worldchat.logs.redaction import mask_contacts, mask_slurs
from worldchat.report.privacy import Finding, Privacy
from worldchat.report.prose import reason, sentence, standouts
from worldchat.results.tables import Row
from worldchat.times import to_text
from worldchat.wording import counted, printable, short, some

# What starts markup, and the colon or dot that makes a link of an address. An _ inside a word starts none.
_MARKUP = re.compile(r"[\\`*~|<>\[\]#&$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S\D|//)|(?<=\w)\.(?=[^\W\d]{2})")
_LONGEST_QUOTE = 160
_LONGEST = 2000
_TOLD, _LINES = 6, 2


def markdown(book: Logbook, period: Period, top: int) -> str:
    """As much as fits in one message of Discord. Nothing, if nobody was there and nothing but lag was logged."""
    overview = Overview(book, period, top=top, lines=_LINES)
    if not (overview.present or overview.top):
        return ""
    findings = Privacy(book).findings(overview, _LINES)
    sizes = [(top, _LINES), *((count, 1) for count in range(top, 0, -1)), (1, 0), (0, 0)]
    texts = (_markdown(overview, *findings, *size) for size in sizes)
    # It counts an emoji as two.
    return next(text for text in texts if len(text.encode("utf-16-le")) <= 2 * _LONGEST)


def _markdown(overview: Overview, flagged: list[Finding], rest: list[Finding], count: int, lines: int) -> str:
    period, untold = overview.period, len(flagged) - count
    blocks = [f"# What happened: {period.label} ({period.timezone})"]
    blocks += ["Simulated data: the world and its players are made up."] * overview.book.settings.simulated
    if flagged:
        items = [_item(one, said[:lines], overview) for one, said in flagged[:count]]
        more = [f"- and {untold:,} more, under Flagged in `worldchat explore`"] * (untold > 0)
        blocks += ["## To review", "\n".join(items + more)]
    if items := [_item(one, said[:lines], overview) for one, said in rest[:count]]:
        blocks += ["## Incidents and events", "\n".join(items)]
    types = _tally([pair for pair in overview.types if pair[0] not in (*COMING_AND_GOING, LAG)][: 2 * count])
    totals = f"{counted(len(overview.present), 'player')} and {counted(overview.messages, 'message')}."
    blocks.append(totals + f" In all: {types}." * bool(types))
    for title, rows in (("Who was there", overview.present), ("Who is new", overview.new)):
        if names := [f"**{escape(row['player'])}**" for row in rows]:
            blocks.append(f"{title}: {some(names, 2 * count)}.")
    return "\n\n".join(blocks) + "\n"


def escape(text: str, longest: int = 60) -> str:
    """Players' text, so that it is fit to post, and no markup, no link, no mention and no second line."""
    text = short(mask_slurs(mask_contacts(text)), longest)
    text = _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))
    return text.replace("@", "@\N{ZERO WIDTH SPACE}")


def closing_lines(book: Logbook, privacy: Privacy) -> str:
    """For the terminal. Without quotes, they hold no names, times or words."""
    named, timezone = privacy.quotes, book.whole.timezone
    flagged, rest = privacy.findings(Overview(book, book.whole, top=_TOLD, lines=0), 0)
    top = (flagged[: _TOLD // 2] + rest)[:_TOLD]
    lines = ["What happened, the most notable first:"] if top else ["Nothing in the logs stood out."]
    for one, _ in top:
        said = "".join(short(piece.text) if piece.is_player else piece.text for piece in sentence(one, named))
        words = f": {', '.join(map(book.as_typed, one.words[:4]))}" if one.words else ""
        words = words if named and one.source != "flagged" else f" ({reason(one)})"
        when = to_text(one.start, timezone)[:16] + "  " if named else ""
        lines.append(f"  {when}{short(mask_contacts(said + words), 150)}")
    if named and (people := standouts(book)):
        lines.append("Who stands out:")
        lines += [
            f"  {one.title}: {short(one.player)} ({one.detail}{', guessed' * one.guessed})" for one in people
        ]
    lines.append("`worldchat explore` shows the chat behind any day, player or event.")
    return "\n".join(printable(mask_slurs(mask_contacts(line))) for line in lines)


def _item(one: Happening, lines: list[Row], overview: Overview) -> str:
    book = overview.book
    when = to_text(one.start, overview.period.timezone)[11 if overview.period.whole_days == 1 else 0 : 16]
    said = "".join(f"**{escape(text)}**" if is_player else _spaced(text) for text, is_player in sentence(one))
    facts = [f"in {escape(one.world)}"] * (len(book.worlds) > 1 and bool(one.world))
    facts += [reason(one)] * (one.source in ("flagged", "incident"))
    if one.words:
        facts.append("words: " + ", ".join(escape(book.as_typed(word)) for word in one.words[:5]))
    if one.also:
        facts.append("also " + _tally(Counter(other.type for other in one.also).most_common(3)))
    quoted = [
        f"\n  - **{escape(line['speaker'])}**: {escape(line['text'], _LONGEST_QUOTE)}" for line in lines
    ]
    return f"- {when} {said}" + f" — {'; '.join(facts)}" * bool(facts) + "".join(quoted)


def _tally(counts: list[tuple[str, int]]) -> str:
    return ", ".join(f"{escape(kind or 'untyped')} ({number:,})" for kind, number in counts)


def _spaced(text: str) -> str:
    """Escaped, with the spaces at its ends."""
    return " " * text.startswith(" ") + escape(text, 200) + " " * (text.endswith(" ") and bool(text.strip()))
