"""Runs the workflow through a real Slurm on loopback, and checks that its tables equal a local run's.

    apt-get install slurm-wlm munge && pip install ".[slurm]"
    python benchmarks/slurm.py          # as root, on a machine that has no Slurm of its own

The executor plugin finds Slurm only through /etc/slurm/slurm.conf. The script writes that file and removes
it again, and refuses to start where Slurm is already set up.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from runs import account, costs, differences, run, tables

SLURM_CONF = Path("/etc/slurm/slurm.conf")
CONFIG = {
    "detection": {"grids": [{"square": 4, "span": "30min"}, {"span": "10min"}]},
    "forensics": {"spans": ["10min"]},
}
# This Slurm has no accounting database, and no queue to be gentle with.
OPTIONS = ["--workflow-profile", "slurm", "--slurm-status-command", "squeue"]
OPTIONS += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
OPTIONS += ["--slurm-keep-successful-logs"]


def reason_to_refuse(conf: Path = SLURM_CONF) -> str | None:
    if conf.exists() or conf.is_symlink():
        return f"{conf} exists"
    for variable in ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JOB_ID"):
        if variable in os.environ:
            return f"{variable} is set"
    running = {process.info["name"] for process in psutil.process_iter(["name"])}
    if daemons := running & {"slurmctld", "slurmd", "slurmdbd", "sackd"}:
        return f"{min(daemons)} is running"
    return "/run/slurm/conf exists" if Path("/run/slurm/conf").exists() else None


def configuration(folder: Path) -> str:
    host, memory = socket.gethostname().partition(".")[0], psutil.virtual_memory().total * 3 // 4 >> 20
    return f"""ClusterName=worldchat
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/completed.txt
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs={max(os.cpu_count(), 4)} RealMemory={memory}
PartitionName=all Nodes={host} Default=YES State=UP
"""


def wait_for(ready: Callable[[], bool], what: str, folder: Path) -> None:
    for _ in range(120):
        if ready():
            return
        time.sleep(0.25)
    sys.exit(f"{(folder / 'daemons.log').read_text()[-3000:]}\n{what} did not start.")


@contextlib.contextmanager
def slurm(folder: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:

        def start(*line: str) -> None:
            daemon = stack.enter_context(subprocess.Popen(line, stdout=log, stderr=log))
            stack.callback(daemon.terminate)

        SLURM_CONF.parent.mkdir(exist_ok=True)
        with SLURM_CONF.open("x") as file:
            stack.callback(SLURM_CONF.unlink)
            file.write(configuration(folder))
        log = stack.enter_context((folder / "daemons.log").open("w"))
        folder.chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = (f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists, "munged", folder)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        state = ["sinfo", "--noheader", "--format=%T"]
        wait_for(
            lambda: subprocess.run(state, capture_output=True).stdout.strip() == b"idle", "Slurm", folder
        )
        stack.callback(subprocess.run, ["scancel", "--partition=all"])
        yield


def main() -> None:
    if reason := reason_to_refuse():
        sys.exit(f"{reason}, so this machine has a Slurm of its own. Nothing was touched.")
    if os.geteuid() or not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"])):
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        local, _ = run(folder / "local", CONFIG, "all", "--cores", "2")
        with slurm(folder):
            seconds, _ = run(folder / "cluster", CONFIG | {"parts": 2}, "all", *OPTIONS)
        completed = (folder / "completed.txt").read_text().count("JobState=COMPLETED")
        print("| rule | memory used, MiB | asked for, MiB |\n|---|---|---|")
        jobs = costs(folder / "cluster", account(folder / "cluster"))
        for rule, own in jobs.items():
            *_, used, asked = max(own, key=lambda cost: cost[2] / cost[3])
            print(f"| {rule} | {used:,.0f} | {asked:,.0f} |")
        expected = tables(folder / "local/results")
        if not completed or (wrong := differences(expected, tables(folder / "cluster/results"))):
            sys.exit(
                f"These tables differ: {', '.join(wrong)}" if completed else "No job went through sbatch."
            )
        records = folder / "cluster/.snakemake/slurm_logs"
        for step, pattern in {"Parsing": "rule_parse", "Scoring": "group_part*"}.items():
            print(f"{step} took {len(list(records.glob(f'{pattern}/**/*.log')))} allocations.")
        count = sum(map(len, jobs.values()))
        print(f"\n{count} jobs, {completed} allocations, {seconds:.0f} s (locally {local:.0f} s).")
        print(f"All {len(expected)} tables have the same bytes as the local run's.")


if __name__ == "__main__":
    main()
