"""Writes the simulated world's logs, labels and truth."""

from worldchat.results.tables import write_table
from worldchat.simulation.world import simulate
from worldchat.stages.job import Job


def run(job: Job) -> None:
    world = simulate(job.settings["seed"])
    for name, table in (("chat", world.chat), ("events", world.events), ("landmarks", world.landmarks)):
        write_table(job.outputs[name], table, simulated=True)
    for folder, tables in (("labels", world.labels), ("truth", world.truth)):
        job.outputs[folder].mkdir()
        for name, table in tables.items():
            write_table(job.outputs[folder] / f"{name}.csv", table, simulated=True)
