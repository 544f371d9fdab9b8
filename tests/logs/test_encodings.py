"""Files that are not UTF-8."""

import pytest
from support.tables import load, load_bytes, said, stamp

from worldchat.logs import lines


@pytest.mark.parametrize("plain_rows", [0, 3000])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Привет всем, идём на охоту", "cp1251"),
        ("今日はみんなで狩りに行きましょう", "cp932"),
        ("誰拿走了鐵桶", "big5hkscs"),
        ("déjà vu, it’s 5 €", "cp1252"),
    ],
)
def test_a_code_page_is_guessed_with_a_warning(tmp_path, monkeypatch, text, encoding, plain_rows):
    monkeypatch.setattr(lines, "BLOCK", 1 << 15)
    content = "time,speaker,text\n" + f"{stamp(0)},a,go on\n" * plain_rows + f'{stamp(1)},a,"{text}"\n'
    logs = load_bytes(tmp_path, content.encode(encoding))
    assert said(logs)[-1] == (1, "a", text)
    assert logs.files[0].account.encoding == encoding
    assert "`input.encoding`" in logs.warnings[0]
    assert not load_bytes(tmp_path, content.encode(encoding), encoding=encoding).warnings
    [warning] = load_bytes(tmp_path, content.encode(encoding), encoding="utf-8").warnings
    assert f"line {plain_rows + 2}: bytes that are not utf-8" in warning


def test_a_folder_that_moved_to_unicode_reads_whole(tmp_path):
    for second, encoding in enumerate(["cp1250", "utf-8", "utf-16"]):
        (tmp_path / f"{second}.csv").write_text(f"time,speaker,text\n{stamp(second)},a,żółć\n", encoding)
    logs = load(tmp_path, encoding="cp1250")
    assert logs.chat["text"].to_pylist() == ["żółć"] * 3
    assert [file.account.encoding for file in logs.files] == ["cp1250", "utf-8", "utf-16"]
    assert not logs.warnings


def test_a_name_cut_in_mid_character_spoils_no_other_line(tmp_path):
    content = f"time,speaker,text\n{stamp(0)},Иван,привет\n{stamp(1)},Ива".encode()[:-1] + b",hi\n"
    logs = load_bytes(tmp_path, content)
    assert said(logs) == [(0, "Иван", "привет"), (1, "Ив\ufffd", "hi")]
    assert "line 3" in logs.warnings[0]


def test_one_warning_stands_for_all_files_in_a_code_page(tmp_path):
    for number in range(5):
        (tmp_path / f"{number}.csv").write_text(
            f"time,speaker,text\n{stamp(0)},Zoë,café {number}\n", "cp1252"
        )
    [warning] = load(tmp_path).warnings
    assert "2.csv and 2 more: not UTF-8, so read as cp1252" in warning
