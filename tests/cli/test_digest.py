import html
import re

import pytest
import yaml
from markdown_it import MarkdownIt
from support.pages import ODD_NAMES, ODD_TEXT, small_server

from worldchat.cli import main
from worldchat.report.digest import escape


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digest")
    (folder / "my.yaml").write_text(yaml.safe_dump(small_server(folder).model_dump(mode="json")))
    return str(folder / "my.yaml")


@pytest.mark.parametrize(
    ("dates", "told", "untold"),
    [
        ([], ["# What happened: 2024-03-28", "## Who is new\n\n**Mute**"], "Ann"),
        (
            ["--from", "2024-03-20", "--to", "2024-03-20"],
            ["20:00 **Bob** killed **Ann**", "why did you"],
            "LAG",
        ),
        (
            ["--from", "2024-03-25"],
            ["**Cy** flooded the chat with 19 lines in 18 min", "(any number)", "flood (1)"],
            "join",
        ),
        (["--from", "2024-03-27", "--to", "2024-03-27"], ["It was quiet", "2024-03-26"], "##"),
        (["--from", "2031-01-01"], ["It was quiet", "2024-03-28"], "##"),
    ],
)
def test_it_tells_of_the_dates_asked_for(config, capsys, dates, told, untold):
    assert main(["digest", "--config", config, *dates]) == 0
    digest = capsys.readouterr().out
    assert all(piece in digest for piece in told) and untold not in digest


def test_a_wrong_date_is_an_error_with_its_cure(config, capsys):
    assert main(["digest", "--config", config, "--from", "2024-03-20", "--to", "2024-03-19"]) == 1
    assert "Swap them" in capsys.readouterr().err


@pytest.mark.parametrize("text", [ODD_TEXT, *ODD_NAMES, "__a__ ~~b~~ ||c|| &amp; \\", "xX_Mira_Xx", "<@1>"])
def test_players_text_is_shown_as_typed(text):
    shown = MarkdownIt("commonmark").enable("strikethrough").render(f"- **x**: {escape(text)}")
    inner = re.fullmatch(r"<ul>\n<li><strong>x</strong>: ([^<]*)</li>\n</ul>\n", shown)[1]
    assert html.unescape(inner).replace("\u200b", "") == " ".join(text.split())
    assert not re.search(r"@\w|http://|evil\.example", escape(text))
