import pytest
from support.pages import at, book_of, small_server

from worldchat.corpus.encoding import tokenise
from worldchat.logs.masking import Mask
from worldchat.report.privacy import Privacy
from worldchat.results.folder import Results

NAMES = ["xX_DarkMira99", "Zoë", "Al", "Sir Bob", "TheAlexander", "山田太郎", ":-)"]
SHARED = "mira miras zoe al alex bob dark darkmira alexnader ggthealexander 山田 heal the almost"


def without_quotes(settings):
    book = book_of(settings)
    return Privacy(book, tokenise(book.query("SELECT text FROM chat ORDER BY row")["text"], "words"))


@pytest.fixture(scope="module")
def privacy(tmp_path_factory):
    more = [(at("27"), speaker, SHARED) for speaker in NAMES] + [(at("27"), "Al", "hunter2")] * 9
    return without_quotes(small_server(tmp_path_factory.mktemp("privacy"), more=more))


def test_word_lists_hold_nothing_that_was_given_away_unless_it_is_a_common_word(tmp_path):
    texts = ["7login SECRET", "mail kim@example.org", "on 203.0.113.7 now", ".login stink"]
    privacy = Privacy(book_of(small_server(tmp_path, more=[(at("27"), "Ann", text) for text in texts])))
    terms = ["secret", "SECRET", "7login secret", "kimexampleorg", "kim", "20301137", "mail", "now", "stink"]
    assert [*filter(privacy.allows, terms)] == ["mail", "now", "stink"]


def test_under_pseudonyms_the_parts_of_real_names_are_hidden_too(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    settings = small_server(tmp_path, more=[(at("27"), name, "heal quil") for name in ("Ann", "Bob", "Cy")])
    assert without_quotes(settings).allows("quil")
    settings = settings.model_copy(update={"input": settings.input.model_copy(update={"pseudonymise": True})})
    Mask({"Quil_7": "Ann"}).save(Results.at(settings.results).mask)
    assert [*filter(without_quotes(settings).allows, ["heal", "quil"])] == ["heal"]


def test_only_widespread_words_that_are_no_names_or_nicknames_are_allowed(privacy):
    terms = [*SHARED.split(), "hunter2", "unsaid", "heal the", "heal mira"]
    assert [term for term in terms if privacy.allows(term)] == ["heal", "the", "almost", "heal the"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("slain by xX_DarkMira99.", "slain by [hidden]"),
        ("ZOE's wolf", "[hidden] wolf"),
        ("al_deaths and the altar", "[hidden] and the altar"),
        ("dark elf of Mira", "dark elf of [hidden]"),
        ("Sir Bob", "[hidden] [hidden]"),
        ("山田太郎の狼 :-)", "[hidden] [hidden]"),
        ("see /home/kim/a.log or C:\\logs\\a.log", "see [hidden] or [hidden]"),
    ],
)
def test_redaction(privacy, text, expected):
    assert privacy.redact(text) == expected
