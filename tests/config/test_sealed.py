import json

import pytest

from worldchat.config.settings import Settings, check, shareable
from worldchat.errors import WorldchatError
from worldchat.planning.sealed import command_line, sealed, unsealed

CONFIG = {
    "input": {"chat": ["Mira/chat.log"], "aliases": [["Mira", "Mira2"]], "timezone": "Europe/Berlin"},
    "activities": [{"name": "duels", "type": "kill", "names": ["Mira"]}],
}


def test_sealed_settings_name_nobody_and_open_only_with_the_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "mine"))
    typed = check(Settings, CONFIG).model_dump(mode="json")
    shared = sealed(typed, shareable(typed, lambda text: text.replace("Mira", "Somebody")))
    assert "Mira" not in json.dumps(shared) and unsealed(shared) == typed
    assert shared["input"]["timezone"] == "Europe/Berlin" and shared["detection"] == typed["detection"]
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "another"))
    with pytest.raises(WorldchatError, match=r"`input\.chat` may name players"):
        unsealed(shared)


def test_a_private_run_s_command_hides_the_text_that_it_overrides():
    typed = ["/lib/snakemake/__main__.py", "detection", "-C", "seed=1", "input={aliases: [[Mira, M]]}"]
    assert command_line(typed, False) == "snakemake detection -C seed=1 'input={aliases: [[Mira, M]]}'"
    assert command_line(typed, True) == "snakemake detection -C seed=1 'input=[hidden]'"
