"""A run's settings as a file that can be shared and run again: what may name a player is encrypted in it."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from worldchat.errors import WorldchatError
from worldchat.logs.pseudonyms import decrypt, encrypt, secret_file

COMMAND = "WORLDCHAT_COMMAND"
"""In the environment, it tells the manifest's job the command. As a setting, each new command would rerun the job."""
_MARK = "encrypted:"


def command_line(arguments: Sequence[str], private: bool) -> str:
    """From `sys.argv`. If the run is `private`, settings that it overrides are hidden."""
    program = Path(arguments[0])
    rest = [re.sub(r"(?s)(?<=\w=)(?=.*\D).*", "[hidden]", one) if private else one for one in arguments[1:]]
    return shlex.join([program.parent.name if program.stem == "__main__" else program.name, *rest])


def sealed(typed: Any, shown: Any) -> Any:
    """The settings as typed, with each one encrypted that the results show otherwise."""
    if typed == shown:
        return typed
    if isinstance(typed, dict) and isinstance(shown, dict):
        return {key: sealed(value, shown.get(key)) for key, value in typed.items()}
    return _MARK + encrypt(json.dumps(typed).encode()).decode()


def unsealed(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: unsealed(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if not (isinstance(value, str) and value.startswith(_MARK)):
        return value
    if (plain := decrypt(value.removeprefix(_MARK).encode())) is None:
        raise WorldchatError(
            f"Setting `{key}` may name players, so it was encrypted, and {secret_file()} is not the secret "
            "that opens it. Write its value in its place."
        )
    return json.loads(plain)
