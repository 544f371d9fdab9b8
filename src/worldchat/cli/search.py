"""Find the messages that tell one event's story.

Give an event's id, or a time with a place or players. With neither, it lists events to choose from.
Each message comes with a score from 0 to 1 and the reasons why it belongs.
"""

import argparse
from dataclasses import replace

from worldchat.cli.options import add_config_option, duration, load_settings, number, open_results, positive
from worldchat.cli.output import add_output_options, check_output, deliver, layout, note
from worldchat.errors import WorldchatError
from worldchat.history.logbook import Logbook, as_logged
from worldchat.logs.pseudonyms import hide
from worldchat.results.tables import rows_of
from worldchat.stories.query import Query, find_event, queries_of
from worldchat.stories.storyteller import Storyteller
from worldchat.times import to_text
from worldchat.wording import readable

EXAMPLE = """
worldchat search --list --name wyrm
worldchat search e412
worldchat search --time "2003-07-04 20:15" --player Mira --out story.csv
"""
_COLUMNS = ["id", "time", "world", "speaker", "channel", "recipient", "x", "y", "text", "score", "reason"]
# A longer line is shown whole, but does not push the other lines' reasons aside.
_TEXT_WIDTH = 70
_LIST = """
    SELECT * EXCLUDE row, coalesce(len(participants), 0) AS party, count(*) OVER () AS total FROM events
    WHERE ($1::TEXT IS NULL OR lower(coalesce(world, '')) = lower($1))
        AND ($2::TEXT IS NULL OR lower(type) = lower($2))
        AND ($3::TEXT IS NULL OR contains(lower(name), lower($3)))
        AND list_has_all(coalesce(participants, []), $4)
    ORDER BY coalesce(abs(epoch_us(time) - $5), -party), if($5 IS NULL, -row, row) LIMIT $6
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("event", nargs="?", metavar="EVENT", help="an event's id, or the start of one")
    add_config_option(parser)
    what = parser.add_argument_group("what happened (these also narrow --list)")
    what.add_argument("--time", help="such as '2003-07-04 20:15', in input.timezone")
    what.add_argument("--place", nargs=2, type=number, metavar=("X", "Y"), help="where it happened")
    what.add_argument("--player", action="append", default=[], metavar="NAME", help="once for each player")
    what.add_argument("--world", help="needed if several worlds were talking then")
    what.add_argument("--type", help="the type of event, which chooses the activity's language")
    what.add_argument("--name", help="what players call it, such as a monster's name")
    story = parser.add_argument_group("the story")
    story.add_argument(
        "--before", type=duration, metavar="SPAN", help="how far back to look (default: 20min)"
    )
    story.add_argument("--after", type=duration, metavar="SPAN", help="how far ahead (default: 3min)")
    story.add_argument(
        "--min-score", type=number, metavar="S", help="show all that scores this much; 0 shows all"
    )
    parser.add_argument(
        "--list", action="store_true", help="list the largest events, or the nearest to --time"
    )
    parser.add_argument("--top", type=positive, default=20, metavar="N", help="events to list (default: 20)")
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> None:
    settings = load_settings(arguments.config)
    check_output(arguments, settings)
    if arguments.event is not None and (arguments.list or arguments.time):
        raise WorldchatError("Give an event's id without --list or --time.")
    book = Logbook(open_results(settings, "corpus", "models"), settings)
    arguments.player = [*map(book.player, arguments.player)]
    arguments.time = arguments.time and book.whole.typed(arguments.time, None).start
    # Under `pseudonymise` they may still be typed as they were logged.
    for column in ("world", "type", "name"):
        setattr(arguments, column, getattr(arguments, column) and hide(getattr(arguments, column)))
    listing = arguments.list or (arguments.event is None and arguments.time is None)
    (_list if listing else _tell)(arguments, book)


def _list(arguments: argparse.Namespace, book: Logbook) -> None:
    if arguments.place:
        raise WorldchatError("--place goes with --time, and without --list.")
    given = (getattr(arguments, key) for key in ("world", "type", "name", "player", "time", "top"))
    found, zone, simulated = book.query(_LIST, *given), book.whole.timezone, book.settings.simulated
    events, total = found.drop_columns("total"), sum(found["total"][:1].to_pylist())
    rows = [["id", f"time ({zone})", "world", "type", "name", "party", "participants"]]
    for event in rows_of(events):
        names = event["participants"] or []
        rows.append([event["id"], to_text(event["time"], zone)])
        rows[-1] += [event[column] or "" for column in ("world", "type", "name")]
        rows[-1] += [str(event["party"]), ", ".join(names[:4]) + ", ..." * (len(names) > 4)]
    caption = f"{len(events)} of {total:,} events, the {'nearest' if arguments.time else 'largest'} first."
    deliver(events, layout(rows, caption, simulated), arguments, simulated)
    if not total:
        note("No event fits. A story needs none: give --time, with --place or --player.")


def _tell(arguments: argparse.Namespace, book: Logbook) -> None:
    teller, zone, simulated = Storyteller.of(book), book.whole.timezone, book.settings.simulated
    [excerpt] = teller.around([_query(arguments, teller)])
    query = excerpt.query
    language = teller.languages.of(query)
    story = teller.tell(excerpt, arguments.min_score)
    lines = rows_of(story)
    width = min(_TEXT_WIDTH, max((len(line["text"]) for line in lines), default=0))
    rows = [["time", "score", "channel", "speaker", f"{'text':{width}}  why"]]
    for line in lines:
        speaker = line["speaker"] + (f" > {line['recipient']}" if line["recipient"] else "")
        rows.append([to_text(line["time"], zone)[11:], f"{line['score']:.2f}"])
        rows[-1] += [line["channel"] or "", speaker, f"{line['text']:{width}}  {readable(line['reason'])}"]
    caption = f"{_title(query, zone)}: {len(story)} of the {len(excerpt.rows)} messages around it."
    deliver(story.select(_COLUMNS), layout(rows, caption, simulated), arguments, simulated)
    if not len(excerpt.rows):
        note("The chat has no line from that world at that time. --before and --after look further.")
        return
    if not lines:
        note("No line was matched to it more clearly than by chance. --min-score 0 shows all that was said.")
    if language:
        note(f"The language is that of {language.activity}, from the model {language.model_name}.")
    else:
        note("No trained model fits this event, so the activity's language was not used.")


def _query(arguments: argparse.Namespace, teller: Storyteller) -> Query:
    """An event's own facts, or the time; and on top of them what the options say."""
    if arguments.event is not None:
        [query] = queries_of(find_event(teller.events, arguments.event))
    elif arguments.place or arguments.player:
        query = Query(arguments.time)
    else:
        raise WorldchatError("--time needs --place or --player. With --list it shows the events near it.")
    given = {name: getattr(arguments, name) for name in ("type", "name", "before", "after")}
    query = replace(query, **{name: value for name, value in given.items() if value is not None})
    query = replace(query, players=tuple(dict.fromkeys([*query.players, *arguments.player])))
    if arguments.place:
        query = replace(query, place=tuple(arguments.place))
    if arguments.world is not None:
        return replace(query, world=as_logged(arguments.world, teller.messages.worlds, "world"))
    return query if arguments.event is not None else replace(query, world=teller.world_of(query))


def _title(query: Query, zone: str) -> str:
    parts = [" ".join(filter(None, [query.type, query.name])) or "Story"]
    parts.append(f"at {to_text(query.time, zone)} {zone}")
    parts += [f"in {query.world}"] if query.world else []
    parts += [f"near {query.place[0]:z.0f}, {query.place[1]:z.0f}"] if query.place else []
    parts += [f"with {', '.join(query.players)}"] if query.players else []
    return " ".join(parts)
