import shutil
import subprocess

import numpy as np
import pyarrow as pa
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from support.worlds import encoded

from worldchat.measures.ranking import ROC_RATES
from worldchat.report.figures import confusion_figure, draw_map, party_sizes
from worldchat.report.study_figures import auc_against, roc_curves
from worldchat.report.typesetting import latex_table

WORDS = ["*", "[x]", "a_b & $x^{", "é ą ð", "привет", "山田😀", "W" * 90, "a\x00\nb", "\\input{x}", ""]
WIDE = [["setting", "model", *(f"long_activity_{n} (10 min)" for n in range(9))]]
WIDE += [[f"{n} x {n}, 30 min", "regression", *(f"0.{n:02}{m}1" for m in range(9))] for n in range(60)]


def test_a_split_table_keeps_every_figure_once_beside_its_labels():
    lines = latex_table(WIDE, "", labels=2).splitlines()
    for setting, _, *figures in WIDE[1:]:
        own = [line.removesuffix(r" \\").split(" & ") for line in lines if line.startswith(setting)]
        assert [cell for cells in own for cell in cells[2:]] == figures


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdfLaTeX is absent")
def test_tables_compile_without_packages_and_fit_a_narrow_column(tmp_path):
    tables = [
        latex_table(WIDE, "100% of é", labels=2),
        latex_table([WORDS, WORDS[::-1], WORDS], "山", labels=len(WORDS)),
        latex_table([["rank"]], "Nothing.", simulated=True),
    ]
    head = r"\documentclass[11pt,twocolumn]{article}\textwidth=448pt\columnsep=10pt\begin{document}"
    (tmp_path / "a.tex").write_text(head + "".join(tables) + r"\end{document}", "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "a"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout and "too large" not in done.stdout, (
        done.stdout
    )


def figures():
    curve = {"square": 16, "span_s": 1800, "auc": 0.5, "roc": ROC_RATES}
    rows = [curve | {"activity": a * 30, "model": m * 30} for a in "abc" for m in "uvxyz"]
    yield roc_curves(rows, models := [m * 30 for m in "uvxyz"])
    points = [row | {"x": f"{n} min", "events_covered": 1} for row in rows for n in range(10, 70, 10)]
    yield auc_against(points, "participants_only, at 16 x 16, 30 min", models)
    cell = {"task": "role", "count": 120, "predicted": "knowledge transfer 0"}
    cells = [
        cell | {"model": m, "label": f"knowledge transfer {n}"} for m in ("paper", "best") for n in range(25)
    ]
    yield confusion_figure(cells, "role", "A note that is far too long for one line of a column. " * 2)
    segments = pa.table({"x": np.arange(8.0) * 1000, "y": np.arange(8.0) * -1000, "region": np.arange(8)})
    terms = pa.table({"region": [0, 0, 0], "term": ["conversations"] * 3})
    yield draw_map(segments, terms, {"square": 2000, "regions": 7, "events": [], "landmarks": []})


def test_figures_are_a_column_wide_with_legible_text_inside_and_no_meaning_in_colour_alone():
    roc, *_, atlas = drawn = list(figures())
    for figure in drawn:
        figure.draw_without_rendering()
        box = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
        assert min(box.x0, box.y0) >= 0 and box.x1 <= 3.3 and box.y1 <= figure.get_figheight() < 9
        assert not figure.get_suptitle() and not any(axes.get_title() for axes in atlas.axes)
        assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 6
    assert len({str(line._unscaled_dash_pattern) for line in roc.axes[0].lines[1:]}) == 5
    assert len({patch.get_hatch() for patch in atlas.axes[0].patches}) == 8


def test_two_sizes_of_party_make_no_figure():
    chat = [{"time": 0, "speaker": "a", "text": "hi"}]
    events = [{"time": 0, "type": "kill", "participants": list(party)} for party in ("a", "ab", "abc")]
    assert party_sizes(encoded(chat, events[:2])[1]) is None and party_sizes(encoded(chat, events)[1])
