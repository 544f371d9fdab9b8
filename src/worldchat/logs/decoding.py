"""From bytes as people save them to UTF-8. chardet names the encoding, and Python's codec reads it."""

import codecs
import re

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "cp950"]
_NOT_LETTERS = bytes.maketrans(bytes(range(64)), b" " * 64)
_NO_EVIDENCE = re.compile(rb"(?<=[\1-\x7f]{5})[\1-\x7f]+(?=[\1-\x7f]{5})|\0{8,}")
# Makes Windows-1252 the likelier where single accents are all the evidence.
_PRIOR = b" and then the rest of those are in there "


def encoding_of(data: bytes, wanted: str) -> str:
    """`wanted` is `auto`, or the code page of whatever is not Unicode.

    A log is nearly all stamps and English, so the library is shown the surroundings of its other bytes. On real
    Minecraft logs charset-normalizer read 29 of 65 rightly at best, and chardet 57.
    """
    import chardet

    sample = _NO_EVIDENCE.sub(b"", data, count=400)[:4096]
    if b"\0" not in sample:
        sample = _PRIOR * (1 + len(sample) // 100) + _without_strays(sample.translate(_NOT_LETTERS))
    guess = chardet.detect(sample, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False)["encoding"]
    name = guess and codecs.lookup(guess).name.removesuffix("-sig")
    return name if name in _UNICODE or (name and wanted == "auto") else wanted.replace("auto", "utf-8")


def _without_strays(sample: bytes) -> bytes:
    """Servers cut names in mid-character. For one such name, chardet took a real UTF-8 log for Arabic."""
    whole = sample.decode("utf-8", "ignore").encode()
    return whole if 5 * (len(sample) - len(whole)) <= sum(byte > 127 for byte in sample) else sample


class Decoder:
    """Follows one file. Its encoding is settled by the first chunk that is more than ASCII."""

    def __init__(self, wanted: str) -> None:
        self._wanted = wanted
        self._codec: codecs.IncrementalDecoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.encoding = "ascii"

    def to_utf8(self, chunk: bytes) -> bytes:
        """An empty chunk ends the file. Bytes that mean nothing in the encoding become U+FFFD."""
        if self.encoding == "ascii":
            if chunk.isascii() and b"\0" not in chunk:
                return chunk
            self.encoding = encoding_of(chunk, self._wanted)
            self._codec = codecs.getincrementaldecoder(self.encoding)("replace")
        # Files that were joined have a byte-order mark at the start of each, and a crash leaves zeros.
        return self._codec.decode(chunk, final=not chunk).replace("\ufeff", "").replace("\0", "").encode()
