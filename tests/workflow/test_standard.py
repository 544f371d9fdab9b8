"""What makes it a standard Snakemake workflow."""

import runpy

from support import ROOT, python


def test_the_conda_environment_follows_the_package():
    expected = runpy.run_path(str(ROOT / "workflow/envs/make.py"))["environment"]()
    assert (ROOT / "workflow/envs/worldchat.yaml").read_text() == expected, "Run python workflow/envs/make.py"


def test_a_dry_run_of_the_catalogs_entry_plans_everything_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    (tmp_path / "my.yaml").write_text("input: {pseudonymise: true}")
    done = python(tmp_path, "snakemake", "-n", "-s", ROOT / "workflow/Snakefile", "--configfile", "my.yaml")
    assert done.returncode == 0 and "rule page:" in done.stdout, done.stdout
    assert {path.name for path in tmp_path.iterdir()} <= {"my.yaml", ".snakemake"}
