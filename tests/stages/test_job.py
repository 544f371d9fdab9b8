from pathlib import Path

import numpy as np
import pyarrow as pa

from worldchat.results.files import remove
from worldchat.results.folder import Results
from worldchat.results.parquet import write_parquet
from worldchat.stages.job import Job


def test_outputs_are_made_again_only_when_the_settings_the_data_or_the_rows_in_use_change(tmp_path):
    chat, labels, model = (tmp_path / name for name in ("chat", "labels", "model"))
    job, made = Job({}, {"chat": chat}, {"model": model}, Results(tmp_path), 1, False, name=Path("job")), []

    def make():
        made.append(None)
        model.mkdir()
        (model / "number").write_text(str(len(made)))

    def run(texts="abc", label="x", settings="one"):
        write_parquet(chat, pa.table({"text": [*texts]}))
        labels.write_text(label)
        job.settings["setting"] = settings
        remove(model)
        job.reuse_or(make, labels, chat_rows=np.array([0, 1]))
        return int((model / "number").read_text())

    assert [run(), run("abde"), run("aX"), run("aX", "y"), run("aX", "y", "two")] == [1, 1, 2, 3, 4]
