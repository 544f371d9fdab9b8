"""Download a public corpus, convert it, and write a config that runs on it.

The source is taken at a pinned commit and checked. Its tables, licence and citation go into the folder NAME.
"""

import argparse
from pathlib import Path

from worldchat.cli.options import DEFAULT_CONFIG, add_out_options, check_out, write_config
from worldchat.errors import WorldchatError
from worldchat.examples.corpus import CORPORA, config_text, write_corpus
from worldchat.wording import counted

EXAMPLE = """
worldchat example mafia
worldchat example star --source STAR --out star.yaml
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=CORPORA, metavar="NAME", help=", ".join(CORPORA))
    parser.add_argument(
        "--source", type=Path, metavar="CLONE", help="a local clone of its repository, to download nothing"
    )
    add_out_options(parser, "replace the config and the corpus's files if they exist")


def run(arguments: argparse.Namespace) -> None:
    corpus, folder, out = CORPORA[arguments.name], Path(arguments.name), arguments.out
    check_out(out, arguments.force)
    clone = arguments.source
    if clone and clone.exists() and folder.exists() and folder.samefile(clone):
        raise WorldchatError(
            f"The tables would go into the clone, {folder}. Rename it, or work in another folder."
        )
    if folder.exists() and any(folder.iterdir()) and not arguments.force:
        raise WorldchatError(f"The folder {folder} is not empty. Add --force to write into it.")
    print(corpus.credit)
    if not clone:
        print("Downloading...", flush=True)
    rows = write_corpus(corpus, folder, clone)
    for name, count in rows.items():
        print(f"Wrote {folder / name}.csv.gz: {counted(count, 'row')}.")
    results = "results" if out.name == DEFAULT_CONFIG.name else f"results-{out.stem}"
    write_config(out, config_text(corpus, folder, list(rows), results))
