"""Figures 2 and 3: a panel for each activity, a curve for each model."""

from matplotlib.figure import Figure

from worldchat.detection.evaluation import ROC_RATES, Row
from worldchat.detection.summaries import grid_of
from worldchat.report.figures.canvas import COLOURS, DASHES, WIDTH, empty_figure
from worldchat.wording import short

_TITLES = {"detection": "Detection: where and when it happened", "forensics": "Forensics: who took part"}
# In inches. The margins are fixed, since a layout engine would take longer than all the drawing.
_LEFT, _RIGHT, _BETWEEN, _HEADING, _TITLE, _FOOT, _LEGEND_LINE = 0.45, 0.1, 0.2, 0.5, 0.05, 0.6, 0.15


def roc_curves(rows: list[Row], task: str) -> Figure:
    activities = list(dict.fromkeys(row["activity"] for row in rows))
    if not activities:
        return empty_figure(f"No setting of {task} could be judged. The table's notes say why.")
    models, columns = list(dict.fromkeys(row["model"] for row in rows)), min(len(activities), 2)
    side = (WIDTH - _LEFT - _RIGHT - _BETWEEN * (columns - 1)) / columns
    across = 3 if max(map(len, models)) < 9 else 2
    foot = _FOOT + _LEGEND_LINE * -(-len(models) // across)
    height = _TITLE + -(-len(activities) // columns) * (_HEADING + side) + foot
    figure, curves = Figure(figsize=(WIDTH, height)), {}
    figure.suptitle(_TITLES[task], y=1 - 0.04 / height, weight="bold", size=8)
    for number, activity in enumerate(activities):
        line, column = divmod(number, columns)
        left, bottom = _LEFT + column * (side + _BETWEEN), height - _TITLE - (line + 1) * (_HEADING + side)
        axes = figure.add_axes((left / WIDTH, bottom / height, side / WIDTH, side / height))
        own = [row for row in rows if row["activity"] == activity]
        axes.plot([0, 1], [0, 1], color="0.8", linestyle="-", linewidth=0.5)
        for row in own:
            style = models.index(row["model"]) % len(COLOURS)
            [curves[row["model"]]] = axes.plot(
                [0, *ROC_RATES],
                [0, *row["roc"]],
                color=COLOURS[style],
                linestyle=DASHES[style],
                linewidth=1.2,
                label=f"{row['auc']:.3f}",
                clip_on=False,
            )
        axes.set(xlim=(0, 1), ylim=(0, 1), ylabel="" if column else "True positive rate")
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.set_yticks([0, 0.5, 1], ["", "", ""] if column else ["0", "0.5", "1"])
        axes.set_title(f"{short(activity, 18)}\n{grid_of(own[0]).label}", y=1, pad=3)
        axes.legend(loc="lower right", title="AUC", title_fontsize=7, labelspacing=0.15, borderaxespad=0.1)
    figure.text(
        (WIDTH + _LEFT - _RIGHT) / 2 / WIDTH, (foot - 0.35) / height, "False positive rate", ha="center"
    )
    names = [short(model, 12) for model in curves]
    figure.legend(
        curves.values(), names, loc="upper center", bbox_to_anchor=(0.5, (foot - 0.35) / height), ncols=across
    )
    return figure
