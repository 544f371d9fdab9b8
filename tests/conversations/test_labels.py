import gzip

import numpy as np
import pyarrow as pa
import pytest
from support.talk import arrays_of, chat_of, say

from worldchat.config.labels import label_files
from worldchat.conversations.blocks import conversation_rows
from worldchat.conversations.labels import Reference, default_groups, read_reference, seeded_sides
from worldchat.errors import WorldchatError
from worldchat.results.parquet import write_parquet

LINES = [say(row * 43200, "ann", world="w" if row < 6 else "v") for row in range(7)]


@pytest.fixture
def chat(tmp_path):
    folder = tmp_path / "chat.parquet"
    folder.mkdir()
    for part in range(3):
        write_parquet(folder / f"part-{part}.parquet", chat_of(LINES).slice(3 * part, 3))
    return folder


@pytest.fixture
def read(tmp_path, chat):
    def read(files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(
                gzip.compress(text.encode()) if name.endswith("gz") else text.encode()
            )
        return read_reference(tmp_path, chat, arrays_of(LINES), 0)

    return read


def test_labels_become_rows_with_a_side_and_a_group(read, tmp_path):
    labels = "ID;Conversation;split;group\nm4;007;Test;\nm0;a;;x\nm1;a;validation;\nm1;a;;\nm2;;;\nm6;7;;x\n"
    read({"Conversations.csv.gz": labels, "replies.tsv": "id\treply_to\nm0\tm0\nm0\tm1\n"}).save(
        tmp_path / "saved"
    )
    reference = Reference.load(tmp_path / "saved")
    assert reference.row.tolist() == [4, 0, 1, 6]
    assert [reference.names[number] for number in reference.conversation] == ["007", "a", "a", "7"]
    assert reference.side.tolist() == ["test", "dev", "train"]
    assert reference.group[1] == reference.group[2] != reference.group[0]
    assert reference.replies.tolist() == [[0, 0], [1, 0]]


def test_a_message_that_the_chat_lacks_is_named_once_and_stands_alone(read, caplog):
    labels = "id,conversation\nm0,a\ngone,a\nm1,a\nlost,a\nm2,a\n"
    reference = read({"conversations.csv": labels, "replies.csv": "id,reply_to\ngone,m0\nm1,gone\n"})
    (warning,) = caplog.messages
    assert "conversations.csv, line 3: no message has the id 'gone' (2 of 5" in warning
    assert len(set(reference.found(np.zeros(7, int)))) == 3
    assert len(reference.replies) == 0


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"conversations.csv": "id,conversation\n1,a\n2,a\nm1,a\n"}, "line 2: no message has the id '1'"),
        ({"conversations.csv": "id,conversation\nm0,a\nm0,b\n"}, "line 3: conversation 'b' has a message"),
        (
            {"conversations.csv": "id,conversation\nm0,a\nm6,a\n"},
            "line 3: conversation 'a' lies in two worlds",
        ),
        ({"conversations.csv": "id,conversation,split\nm0,a,tset\n"}, "line 2.*Write train, dev or test"),
        ({"conversations.csv": "id,conversation,split\nm0,a,test\nm1,a,train\n"}, "more than one `split`"),
        ({"conversations.csv": "id,thread\nm0,a\n"}, "no column `conversation`"),
        ({"conversations.csv": "", "conversations.tsv": ""}, "Keep one"),
        ({"replies.csv": "id,reply_to\nm0,m0\n"}, "needs conversations.csv"),
        (
            {"conversations.csv": "id,conversation\nm0,a\n", "replies.csv": "id,reply_to\nm0,9\n"},
            "replies.csv, line 2",
        ),
    ],
)
def test_faulty_labels_are_refused_with_their_place(read, files, message):
    with pytest.raises(WorldchatError, match=message):
        read(files)


def test_a_folder_without_grouping_labels_is_empty_and_a_missing_one_is_refused(read, tmp_path):
    assert len(read({"sheet.csv": "x\n", "conversations.csv.bak": "x\n", "~$conversations.xlsx": ""})) == 0
    assert len(read({"conversations.csv": "id,conversation\n"})) == 0
    assert label_files(tmp_path / "absent") == []
    (tmp_path / "file").touch()
    with pytest.raises(WorldchatError, match="is not a folder"):
        label_files(tmp_path / "file")


def test_a_group_is_a_day_until_there_are_ten_worlds():
    nine, ten = (
        arrays_of([say(row * 43200, "a", world=f"w{row}") for row in range(count)]) for count in (9, 10)
    )
    assert default_groups(nine, np.arange(9))[:3] == ["day 0", "day 0", "day 1"]
    assert default_groups(ten, np.arange(10))[:3] == ["w0", "w1", "w2"]


def test_the_seeded_split_holds_out_a_tenth_in_whole_groups():
    groups = [f"g{number % 50}" for number in range(200)]
    sides = seeded_sides(groups, 0)
    assert (sides == "test").sum() == 20
    assert len(set(zip(groups, sides, strict=True))) == 50
    assert (sides != seeded_sides(groups, 1)).any()
    assert seeded_sides(["only"] * 9, 0).tolist() == ["train"] * 9
    assert seeded_sides(["big", "big", "small"], 0).tolist() == ["train", "train", "test"]


def test_a_conversation_is_named_after_its_first_message_even_in_an_earlier_part(chat):
    table = pa.concat_tables(conversation_rows(chat, {"best": np.array([0, 1, 0, 3, 1, 3, 0], np.int8)}))
    assert table["id"].to_pylist() == [f"m{row}" for row in range(7)]
    assert table["conversation"].to_pylist() == ["m0", "m1", "m0", "m3", "m1", "m3", "m0"]
