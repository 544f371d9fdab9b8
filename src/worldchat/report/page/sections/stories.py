"""The stories of the largest events."""

from worldchat.report.page.run import Row, Run, grouped

_MOST_LINES = 80


def gather(run: Run, task: str) -> Row:
    stories = []
    for lines in grouped(run.rows("stories", "party score"), "event").values():
        telling = sorted(range(len(lines)), key=lambda line: -lines[line]["score"])[:_MOST_LINES]
        shown = [lines[line] for line in sorted(telling)] if run.quotes else []
        stories.append(
            {
                "event": lines[0],
                "messages": len(lines),
                "speakers": len({line["speaker"] for line in lines}),
                "before": [line for line in shown if line["time"] <= line["event_time"]],
                "after": [line for line in shown if line["time"] > line["event_time"]],
            }
        )
    figures = "events precision recall callers_found unrelated_left_out"
    return {
        "stories": stories,
        "quality": run.rows("story_quality", figures) if run.settings.simulated else [],
    }
