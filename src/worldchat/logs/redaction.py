"""Takes addresses, account ids and the arguments of commands out of lines that are shown to the user."""

import pyarrow as pa
import pyarrow.compute as pc

LONGEST = 300
_HEX = "[0-9a-fA-F]"
_SECRETS = {
    r"""((?:^|[\s:,;|"'>\]])/[A-Za-z][\w:-]*)\s(?s:.*)""": r"\1 [arguments]",
    r"""(?i)(\b(?:rcon|password|passwd|token|command)\w*[\s:="'])(?s:.*)""": r"\1[arguments]",
    r"(?:\d{1,3}\.){3}\d{1,3}(?::\d+)?": "[address]",
    rf"(?:{_HEX}{{1,4}}:){{7}}{_HEX}{{1,4}}|(?:{_HEX}{{1,4}}:)*{_HEX}{{0,4}}::{_HEX}[0-9a-fA-F:]*": "[address]",
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+": "[address]",
    r"STEAM_\d:\d:\d+|\[?\bU:\d:\d+\]?|\d{16,}": "[account]",
    rf"{_HEX}{{8}}-?(?:{_HEX}{{4}}-?){{3}}{_HEX}{{12}}": "[account]",
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f]": " ",
}


def redact(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Also shortens the lines, and blanks the control characters that would steer a terminal."""
    for pattern, replacement in _SECRETS.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.utf8_slice_codeunits(text, 0, LONGEST)
