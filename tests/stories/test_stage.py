import pandas as pd
from support import snakemake
from support.raid import STORY, write_raid


def test_the_workflow_tells_stories_even_when_no_model_can_learn(tmp_path):
    chat, events = write_raid(tmp_path)
    config = {
        "input": {"chat": [str(chat)], "events": [str(events)]},
        "split": {"test_from": "auto"},
        "models": ["volume"],
    }
    run = snakemake(tmp_path, config, "stories")
    assert run.returncode == 0, run.stdout
    stories = pd.read_csv(tmp_path / "results/tables/stories.csv")
    assert list(stories.text) == STORY
    assert stories[["event", "name", "party"]].drop_duplicates().to_numpy().tolist() == [
        ["k1", "basilisk", 2]
    ]
    assert not (tmp_path / "results/tables/story_quality.csv").exists()
