"""The figures of detection and forensics: ROC curves, and AUC against the square, the span and what was swept."""

from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from worldchat.detection.summaries import along, grid_of
from worldchat.measures.ranking import ROC_RATES
from worldchat.report.figures import COLOURS, DASHES, LEGEND_LINE, WIDTH
from worldchat.results.tables import Row, grouped
from worldchat.times import seconds, spell
from worldchat.wording import short

_MARKERS = "os^Dv<>"
_LEGEND_CHARACTERS, _TICK_CHARACTERS = 62, 48


def study_figures(rows: list[Row], shown: list[Row], swept: list[Row]) -> Iterator[tuple[str, Figure | None]]:
    """Each under its name, from a task's rows, its `roc_rows` and its `sensitivity`."""
    models = [*grouped(rows, "model")]
    yield "roc", roc_curves(shown, models)
    if squares := along(rows, "square", shown):
        points = [row | {"x": f"{row['square']:g}" if row["square"] else "none"} for row in squares]
        yield "auc_by_square", auc_against(points, f"Square, at {spell(squares[0]['span_s'], ' ')}", models)
    if spans := along(rows, "span_s", shown):
        points, square = [row | {"x": spell(row["span_s"], " ")} for row in spans], spans[0]["square"]
        label = f"Span, at {square:g} x {square:g}" if square else "Span"
        yield "auc_by_span", auc_against(points, label, models)
    drawn = [row for row in swept if shown and "auc" in row and grid_of(row) == grid_of(shown[0])]
    for setting, own in grouped(drawn, "setting").items():
        points = [row | {"x": row["value"], "model": row["series"]} for row in sorted(own, key=_size)]
        points += [row | {"x": None} for row in shown if row["model"] not in grouped(own, "variant")]
        # A model keeps its look in every figure, and a series has that of its first variant.
        series = {rows[0]["variant"]: name for name, rows in grouped(own, "series").items()}
        label = f"{setting}, at {grid_of(shown[0]).label}"
        yield f"auc_by_{setting}", auc_against(points, label, [series.get(name, name) for name in models])


def roc_curves(rows: list[Row], models: Sequence[str]) -> Figure | None:
    """Figures 2 and 3: on one grid, a panel for each activity and a curve for each model."""
    if not rows:
        return None
    columns = min(len(grouped(rows, "activity")), 2)
    figure, panels = _panels(rows, models, columns, (2.85 / columns - 0.2, 0.25, 0.65))
    for number, (axes, judged) in enumerate(panels):
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
        axes.plot([0, 1], [0, 1], color="0.8", linestyle="-", linewidth=0.5)
        for row in judged:
            style = _style(row["model"], models, marked=False)
            axes.plot([0, *ROC_RATES], [0, *row["roc"]], label=f"{row['auc']:.3f}", clip_on=False, **style)
        for axis, label in ((axes.xaxis, "False positive rate"), (axes.yaxis, "True positive rate")):
            axis.set(ticks=[0, 0.5, 1], ticklabels=["0", "0.5", "1"], label_text=label)
        if number % columns:
            axes.set(yticklabels=[], ylabel="")
        if number + columns < len(panels):
            axes.set(xticklabels=[], xlabel="")
        # More would cover the curves.
        if len(judged) <= 4:
            axes.legend(loc="lower right", title="AUC", labelspacing=0.15, borderaxespad=0.1)
    figure.legends[0].set_title(f"At {grid_of(rows[0]).label}")
    return figure


def auc_against(points: list[Row], label: str, models: Sequence[str]) -> Figure | None:
    """AUCs with their intervals at each value of `x`, above the share of events covered there.

    A model whose `x` is None is a level line. With a single value there is nothing to show.
    """
    values = [x for x in grouped(points, "x") if x is not None]
    if len(values) < 2:
        return None
    figure, panels = _panels(points, models, 1, (0.95, 0.55, 0.8))
    for axes, judged in panels:
        lines = grouped([row for row in judged if row["x"] is not None], "model")
        for number, (model, line) in enumerate(lines.items()):
            # Side by side, so that no interval hides another.
            x = [values.index(row["x"]) + 0.3 * ((number + 0.5) / len(lines) - 0.5) for row in line]
            low, high = ([row.get(end) or row["auc"] for row in line] for end in ("auc_low", "auc_high"))
            style = _style(model, models)
            axes.vlines(x, low, high, color=style["color"], linewidth=0.7)
            axes.plot(x, [row["auc"] for row in line], **style)
        for row in [row for row in judged if row["x"] is None]:
            axes.axhline(row["auc"], **_style(row["model"], models))
        covered = {row["x"]: f"\n{row['events_covered']:.0%}" for row in judged}
        room = max(_TICK_CHARACTERS // len(values), 6)
        axes.set_xticks(range(len(values)), [short(x, room) + covered.get(x, "") for x in values])
        axes.set(xlim=(-0.4, len(values) - 0.6), ylabel="AUC")
    axes.set_xlabel(f"{label}\nShare of events covered")
    return figure


def _size(swept: Row) -> float:
    """Numbers and durations go along the axis in order, and other values as listed."""
    value = swept["value"]
    return seconds(value) if swept["setting"] == "lead_time" else float(value) if value[0].isdigit() else 0


def _style(model: str, models: Sequence[str], marked: bool = True) -> Row:
    """There are fewer markers than colours, so that a ninth model does not look like the first."""
    number = models.index(model)
    style = {"color": COLOURS[number % len(COLOURS)], "ls": DASHES[(number + number // 8) % len(DASHES)]}
    return style | {"marker": _MARKERS[number % len(_MARKERS)] * marked, "markersize": 3, "lw": 1.1}


def _panels(
    rows: list[Row], models: Sequence[str], columns: int, inches: tuple[float, float, float]
) -> tuple[Figure, list[tuple[Axes, list[Row]]]]:
    """A figure with the models' legend, and a panel for each activity with its rows.

    `inches` are a panel's height, and the room between two and under the last. Measuring them would double the time.
    """
    activities, drawn = grouped(rows, "activity"), grouped(rows, "model")
    names, lines = [short(model, 44) for model in drawn], -(-len(activities) // columns)
    across = max(1, _LEGEND_CHARACTERS // (max(map(len, names)) + 10))
    panel, between, foot = inches
    foot += 0.1 + LEGEND_LINE * -(-len(names) // across)
    height = 0.3 + lines * (panel + between) - between + foot
    margins = {"left": 0.55 / WIDTH, "right": 0.97, "top": 1 - 0.3 / height, "bottom": foot / height}
    figure = Figure((WIDTH, height))
    figure.subplots_adjust(**margins, hspace=between / panel, wspace=0.17)
    keys = [Line2D([], [], **_style(model, models, marked="x" in rows[0])) for model in drawn]
    figure.legend(keys, names, loc="lower center", ncols=across, handlelength=2.6, columnspacing=1.2)
    panels = []
    for number, (activity, judged) in enumerate(activities.items(), 1):
        panels.append((figure.add_subplot(lines, columns, number), judged))
        panels[-1][0].set_title(short(activity, 32 // columns), loc="left", y=1, pad=3)
    return figure, panels
