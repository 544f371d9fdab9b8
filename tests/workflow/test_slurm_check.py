import runpy

from support import ROOT


def test_the_slurm_check_refuses_a_machine_that_has_slurm(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    refuse = runpy.run_path(str(ROOT / "benchmarks/slurm.py"))["reason_to_refuse"]
    monkeypatch.setenv("SLURM_CONF", "elsewhere")
    assert refuse(tmp_path / "slurm.conf") == "SLURM_CONF is set"
    (tmp_path / "slurm.conf").touch()
    assert refuse(tmp_path / "slurm.conf").endswith("slurm.conf exists")
