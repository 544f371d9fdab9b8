"""Figures 2 and 3: a panel for each activity, a curve for each model."""

from matplotlib.figure import Figure

from worldchat.detection.evaluation import ROC_RATES, Row
from worldchat.detection.summaries import grid_of
from worldchat.report.figures.canvas import empty_figure

_TITLES = {"detection": "Detection: where and when it happened", "forensics": "Forensics: who took part"}
_PANEL = 2.9


def roc_curves(rows: list[Row], task: str) -> Figure:
    activities = list(dict.fromkeys(row["activity"] for row in rows))
    if not activities:
        return empty_figure(f"No setting of {task} could be judged. The table's notes say why.")
    columns = min(len(activities), 3)
    lines = -(-len(activities) // columns)
    # Fixed margins, since a layout engine would take longer than all the drawing.
    width, height = _PANEL * columns + 0.8, (_PANEL + 0.5) * lines + 0.6
    figure = Figure(figsize=(width, height))
    figure.subplots_adjust(0.6 / width, 0.65 / height, 1 - 0.2 / width, 1 - 0.65 / height, 0.15, 0.35)
    figure.suptitle(_TITLES[task], y=1 - 0.1 / height, weight="bold")
    for number, activity in enumerate(activities):
        axes = figure.add_subplot(lines, columns, number + 1)
        own = [row for row in rows if row["activity"] == activity]
        axes.plot([0, 1], [0, 1], color="0.7", linestyle=":", linewidth=1)
        for row in own:
            axes.plot(
                [0, *ROC_RATES],
                [0, *row["roc"]],
                label=f"{row['model']}, AUC {row['auc']:.3f}",
                clip_on=False,
            )
        axes.set(
            xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], xlabel="False positive rate"
        )
        axes.set_title(f"{activity} ({grid_of(own[0]).label})", y=1.02)
        if number % columns == 0:
            axes.set_ylabel("True positive rate")
        axes.legend(loc="lower right", fontsize=8)
    return figure
