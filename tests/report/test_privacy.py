import pytest
from support.worlds import encoded

from worldchat.report.page.privacy import Privacy

NAMES = ["xX_DarkMira99", "Zoë", "Al", "Sir Bob", "TheAlexander", "山田太郎", ":-)"]
SHARED = "mira miras zoe al alex bob dark darkmira alexnader ggthealexander 山田 heal the almost"


@pytest.fixture(scope="module")
def privacy():
    chat = [{"time": 0, "speaker": speaker, "text": SHARED} for speaker in NAMES[:3]]
    chat += [{"time": 1, "speaker": "Al", "text": "hunter2"}] * 9
    messages, _ = encoded(chat)
    return Privacy(NAMES, messages, messages.words["words"])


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
