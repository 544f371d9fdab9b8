"""What describes a public corpus, and how it becomes a folder of tables with a config."""

import csv
import gzip
import importlib
import io
import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldchat.examples import EXAMPLES
from worldchat.examples.repository import Repository
from worldchat.results.atomic import aside

Tables = dict[str, list[Sequence[Any]]]
"""Each table's path without its suffix, such as `labels/roles`, and its rows, the header first."""


@dataclass(frozen=True)
class Corpus:
    about: str
    """What it holds, and what the conversion changed or made up."""
    citation: str
    licence: str
    licence_file: str
    repository: Repository
    convert: Callable[[Path], Tables]
    """Takes a folder with the repository's files."""
    settings: str = ""
    """The config's YAML, apart from `results` and `input`."""

    @property
    def credit(self) -> str:
        source = f"https://github.com/{self.repository.name} at {self.repository.commit}"
        return f"{self.about}\n\nSource:   {source}\nLicence:  {self.licence}\nCitation: {self.citation}\n"


def corpus_named(name: str) -> Corpus:
    corpus: Corpus = importlib.import_module(EXAMPLES[name]).CORPUS
    return corpus


def write_corpus(corpus: Corpus, folder: Path, clone: Path | None = None) -> dict[str, int]:
    """Returns each table's number of rows. Nothing is written unless the source has passed its check."""
    with tempfile.TemporaryDirectory() as temporary:
        source = Path(temporary)
        corpus.repository.copy_to(source, clone)
        tables = corpus.convert(source)
        with aside(folder / "LICENSE.txt") as path:
            shutil.copyfile(source / corpus.licence_file, path)
    with aside(folder / "README.md") as path:
        path.write_text(corpus.credit, encoding="utf-8")
    for name, rows in tables.items():
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        with aside(folder / f"{name}.csv.gz") as path:
            path.write_bytes(gzip.compress(text.getvalue().encode(), compresslevel=6, mtime=0))
    return {name: len(rows) - 1 for name, rows in tables.items()}


def config_text(corpus: Corpus, folder: Path, tables: Sequence[str], results: str) -> str:
    def quoted(path: str | Path) -> str:
        return json.dumps(str(path), ensure_ascii=False)

    folder = folder.absolute()
    lines = [f"# Written by `worldchat example`. {folder.name}/README.md says what the corpus is."]
    lines += [f"results: {quoted(results)}", "input:"]
    lines += [
        f"  {kind}: [{quoted(folder / f'{kind}.csv.gz')}]" for kind in ("chat", "events") if kind in tables
    ]
    if "labels/conversations" in tables:
        lines.append(f"  labels: {quoted(folder / 'labels')}")
    return "\n".join([*lines, corpus.settings])
