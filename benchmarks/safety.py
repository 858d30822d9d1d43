"""Measures whether work is ever lost: `python -m benchmarks.safety [kills|team|waiting]`, on SQLite and PostgreSQL.

`kills` kills editors at random moments, and `team` has several people work at random from stale views. Either stops at
the first finished edit that is missing. `waiting` times edits while a large study is checked and backed up.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.common import report, scratch_folder, scratch_study
from benchmarks.large_studies import multiply_cases
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.jobs.requests import Move
from meibodesk.workflows.lids.editing import LidEditor
from tests.support import postgresql
from tests.support.lab import FIRST, add_generated, finish
from tests.support.random_edits import random_edit
from tests.support.team_simulation import Simulation

KILLED_STUDIES = 10
KILLS_PER_STUDY = 100
SIMULATIONS = 10
STEPS_PER_SIMULATION = 500
LARGE_STUDY_CASES = 10_000
SECONDS_BETWEEN_EDITS = 0.1

NewDatabase = Callable[[], str] | None  # returns an empty database's address; None stands for SQLite


def measure_kills(database: str, new_database: NewDatabase) -> None:
    edit_count = 0
    for seed in range(KILLED_STUDIES):
        with scratch_study() as study:
            if new_database:
                finish(study, Move(new_database()))
            command = [sys.executable, "-m", "tests.support.killed_editor", study.folder, KILLS_PER_STUDY, seed]
            edit_count += int(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)
    report(f"{database}: kills with no finished edit lost", KILLED_STUDIES * KILLS_PER_STUDY, at_least=1000)
    report(f"{database}: finished edits found whole", edit_count)


def measure_team(database: str, new_database: NewDatabase) -> None:
    counts: Counter[str] = Counter()
    for seed in range(100, 100 + SIMULATIONS):  # the tests use the first seeds
        with scratch_folder() as folder:
            simulation = Simulation(folder, seed, new_database)
            simulation.run(STEPS_PER_SIMULATION)
            counts += simulation.counts
    report(f"{database}: steps with no edit out of view", counts.total())
    for step in ("edit", "restore_backup", "refused as outdated"):
        report(f"{database}: of those, {step}", counts[step])


def measure_waiting(database: str, new_database: NewDatabase) -> None:
    """Reports the longest time for which an edit keeps the window's thread, while another process does the job."""
    with scratch_study() as study:
        add_generated(study, 4, approve=False)
        multiply_cases(study, LARGE_STUDY_CASES)
        if new_database:
            finish(study, Move(new_database()))
        with study.open(study.folder) as opened:
            outbox = Outbox(opened)
            editor = LidEditor(opened, 1, FIRST, outbox)
            for job in (["check"], ["backup", "--out", str(study.folder.with_name("backup.zip"))]):
                process = subprocess.Popen([sys.executable, "-m", "meibodesk", *job, str(study.folder)])
                seconds = _time_edits(editor, outbox, process)
                report(f"{database}: longest of {len(seconds)} edits during {job[0]}, s", max(seconds), at_most=0.5)


def _time_edits(editor: LidEditor, outbox: Outbox, process: subprocess.Popen[bytes]) -> list[float]:
    rng = np.random.default_rng(0)
    seconds = []
    while process.poll() is None:
        edited = random_edit(rng, editor.predrawing)
        started = time.perf_counter()
        editor.apply("Edit", edited)
        seconds.append(time.perf_counter() - started)
        time.sleep(SECONDS_BETWEEN_EDITS)
        outbox.retry()  # the window does this in a thread
    if process.returncode or outbox.held:
        sys.exit("the job failed, or an edit was not saved")
    return seconds


@contextmanager
def running_server() -> Iterator[postgresql.Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = postgresql.Server(postgresql.find_programs(), Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


MEASURES = {"kills": measure_kills, "team": measure_team, "waiting": measure_waiting}


def main(names: list[str]) -> None:
    with scratch_folder() as home, running_server() as server:
        os.environ["XDG_DATA_HOME"] = str(home)  # where waiting edits go, on Linux
        for name in names or MEASURES:
            MEASURES[name]("SQLite", None)
            MEASURES[name]("PostgreSQL", server.new_database)


if __name__ == "__main__":
    main(sys.argv[1:])
