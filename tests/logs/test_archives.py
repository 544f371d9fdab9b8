"""Zip and tar archives of logs, and files in more than one encoding."""

import gzip
import io
import shutil
import tarfile
import zipfile

import pytest
from support.game_logs import write
from support.tables import load, load_bytes, said, stamp

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs import lines
from worldchat.logs.discovery import list_files
from worldchat.logs.normalising import normalise
from worldchat.logs.parsing import Cache


def line(text, second=0):
    return f"[10:00:{second:02}] [Server thread/INFO]: <Mira> {text}"


@pytest.fixture
def server(tmp_path):
    write(tmp_path / "eu", {"logs/2020-04-10-1.log": [line("second")], "logs/latest.log": [line("last", 5)]})
    (tmp_path / "eu/logs/2020-04-09-1.log.gz").write_bytes(gzip.compress(line("first").encode()))
    (tmp_path / "eu/logs/._latest.log").write_text(line("hidden"))
    return tmp_path / "eu"


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_reads_as_its_folder(tmp_path, server, kind):
    folder = load(server)
    archive = shutil.make_archive(str(tmp_path / "backup"), kind, tmp_path, "eu")
    shutil.rmtree(server)
    logs = load(archive)
    assert logs.chat == folder.chat
    assert logs.chat["text"].to_pylist() == ["first", "second", "last"]
    assert logs.files[0].account.file == f"{archive}/eu/logs/2020-04-09-1.log.gz"


def test_a_backup_among_the_logs_counts_once(server):
    chat = load(server).chat
    shutil.make_archive(str(server / "backups/monday"), "zip", server, "logs")
    assert load(server).chat == chat


def test_an_archive_is_opened_once_and_its_files_outlive_it(tmp_path, server, monkeypatch):
    def run():
        outputs = {kind: tmp_path / kind for kind in ("chat", "events")}
        return normalise(list_files(settings), settings, outputs, Cache(tmp_path / "cache")).total("messages")

    archive = shutil.make_archive(str(tmp_path / "all"), "zip", server)
    settings = Input(chat=archive, history=str(tmp_path / "history"))
    assert run() == 3
    with monkeypatch.context() as patch:
        patch.delattr(zipfile, "ZipFile")
        assert run() == 3
    (server / "logs/2020-04-09-1.log.gz").unlink()
    shutil.make_archive(str(tmp_path / "all"), "zip", server)
    assert run() == 3


def test_names_and_links_in_an_archive_lead_nowhere(tmp_path):
    content = f"time,speaker,text\n{stamp(0)},a,b\n".encode()
    with tarfile.open(path := tmp_path / "logs.tar", "w") as tar:
        member, link = tarfile.TarInfo("../escaped.csv"), tarfile.TarInfo("link.csv")
        member.size, link.type, link.linkname = len(content), tarfile.SYMTYPE, "elsewhere.csv"
        tar.addfile(link)
        tar.addfile(member, io.BytesIO(content))
    assert [file.account.file for file in load(path).files] == [f"{path}/escaped.csv"]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_cut_archive_stops_the_run(tmp_path, server, kind):
    archive = tmp_path / shutil.make_archive(str(tmp_path / "cut"), kind, server)
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(WorldchatError, match=f"{archive.name}: the archive is truncated"):
        load(archive)


def test_an_archive_without_logs_says_so(tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.writestr("map.png", "no log")
    with pytest.raises(WorldchatError, match=r"pack\.zip holds no logs"):
        load(tmp_path / "pack.zip")


def test_json_under_data_is_read_unless_it_is_a_packs(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("data/eu/chat.json", f'[{{"time": "{stamp(0)}", "speaker": "a", "text": "b"}}]')
        archive.writestr("data/minecraft/recipes/bread.json", "{}")
    logs = load(tmp_path / "all.zip")
    assert (said(logs), len(logs.files)) == ([(0, "a", "b")], 1)


def table(*parts):
    rows = (f"{stamp(second)},a,{text}\n".encode(page) for second, (text, page) in enumerate(parts))
    return b"time,speaker,text\n" + b"".join(rows)


@pytest.mark.parametrize("block", [50, 1 << 20])
@pytest.mark.parametrize(
    ("page", "texts"),
    [
        ("cp1251", ["Привет всем идём на охоту", "да"]),
        ("big5hkscs", ["誰拿走了鐵桶", "對啊"]),
        ("cp1252", ["café", "§6hi"]),
    ],
)
def test_a_file_that_turns_to_utf8_reads_whole(tmp_path, monkeypatch, block, page, texts):
    monkeypatch.setattr(lines, "BLOCK", block)
    parts = [(text, each) for each in (page, "utf-8") for text in texts]
    for content in (table(*parts), table(*parts[2:], *parts[:2])):
        logs = load_bytes(tmp_path, content)
        assert ([text for *_, text in said(logs)], logs.files[0].account.encoding) == (texts * 2, page)


def test_a_word_that_passes_for_utf8_stays_in_the_code_page_around_it(tmp_path):
    texts = ["大家好我来了", "一直", "好的"]
    assert texts[1].encode("gb18030").decode() == "һֱ"
    logs = load_bytes(tmp_path, table(*((text, "gb18030") for text in texts)), encoding="gb18030")
    assert [text for *_, text in said(logs)] == texts


@pytest.mark.parametrize("text", ["§6Mira§r", "café", "Ã", "à la", "ÿÿÿÿ", "5° ± µ"])
def test_english_with_a_few_signs_is_western(tmp_path, text):
    logs = load_bytes(tmp_path, table(*[(text, "cp1252")] * 30))
    assert (said(logs)[0][2], logs.files[0].account.encoding) == (text, "cp1252")
