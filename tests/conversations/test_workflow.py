import pandas as pd
from support import snakemake

CHAT = """id,time,speaker,text,x,y
-1,2020-01-01 10:00:00,ann,who sells rope,0,0
b,2020-01-01 10:00:05,cy,nice view,50,50
c,2020-01-01 10:00:09,bo,i do,1,0
d,2020-01-01 10:00:10,bo, ,1,0
e,2020-01-01 10:04:00,bo,ann: still there?,1,0
"""
LABELS = "id,conversation,split\n'-1,rope,test\nc,rope,\nd,rope,\ne,rope,\nb,view,test\n"


def test_the_target_groups_and_judges_a_small_log(tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "chat.csv").write_text(CHAT)
    (tmp_path / "labels" / "conversations.csv").write_text(LABELS)
    run = snakemake(tmp_path, {"input": {"chat": ["chat.csv"], "labels": "labels"}}, "conversations")
    assert run.returncode == 0, run.stdout
    assert "line 4: no message has the id 'd'" in run.stdout
    assert "too few labelled conversations" in run.stdout

    found = (
        pd.read_csv(tmp_path / "results/tables/conversations.csv").groupby("model")["conversation"].agg(list)
    )
    assert found.to_dict() == {"paper": ["'-1", "b", "'-1", "e"], "best": ["'-1", "b", "'-1", "'-1"]}
    grouping = pd.read_csv(tmp_path / "results/tables/grouping.csv")
    assert grouping[["model", "side", "one_to_one"]].to_numpy().tolist() == [
        ["paper", "test", 0.6],
        ["best", "test", 0.8],
    ]
    assert pd.read_csv(tmp_path / "results/tables/freshness.csv").empty
