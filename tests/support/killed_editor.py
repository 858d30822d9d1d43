"""`python -m tests.support.killed_editor STUDY KILLS SEED` kills editors at random moments.

It checks the study after each kill, and prints the number of finished edits that it found whole.
The editors are forked, so that a hundred of them do not each pay for starting Python.
"""

import gc
import os
import signal
import sys
import time
import traceback
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from meibodesk.study import database, revisions
from meibodesk.study.database import StorageError
from meibodesk.study.folder import Study
from meibodesk.study.upkeep.automatic_backups import back_up_records
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.jobs.requests import Check
from meibodesk.workflows.lids.editing import LidEditor
from tests.support.lab import FIRST, LEAD, add_case, editor_of, finish, lid_of, without_gland
from tests.support.random_edits import random_edit

MAX_SECONDS_BEFORE_KILL = 0.15  # counted from an editor's first finished edit
WARM_UP_EDITS = 100


def edit_until_killed(study, case_id, seed, pipe):
    """Edits a case, and writes each finished edit's revision and gland area to the pipe.

    Between edits it imports, submits, approves, backs up, and loses and regains its connection.
    """
    rng = np.random.default_rng([seed, case_id])
    outbox = Outbox(study)
    editor = LidEditor(study, case_id, LEAD, outbox)

    def edit():
        if editor.apply("Edit", random_edit(rng, editor.annotation)):
            os.write(pipe, f"{editor.head.revision_id} {editor.annotation.outline('glands').area}\n".encode())

    def edit_without_connection():
        with patch.object(study, "writing", side_effect=StorageError("the server is gone")):
            edit()
            edit()
        outbox.retry()

    def import_a_picture():
        add_case(study, name=f"{rng.integers(10**9)}.png")

    steps = [edit_without_connection, import_a_picture, editor.submit, editor.approve, partial(back_up_records, study)]
    while True:
        edit()
        steps[rng.integers(len(steps))]()


def kill_an_editor(study, case_id, seed, delay):
    """Returns the gland area of each edit that the editor finished before it was killed, by the revision's id."""
    study.close()  # no connection may be shared with the child; the next use opens another
    reading_end, writing_end = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            edit_until_killed(study, case_id, seed, writing_end)
        except Exception:
            traceback.print_exc()
        os._exit(1)
    os.close(writing_end)
    with os.fdopen(reading_end) as pipe:
        lines = [pipe.readline()]
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        _, wait_status = os.waitpid(child, 0)
        assert os.waitstatus_to_exitcode(wait_status) == -signal.SIGKILL
        lines += pipe.readlines()
    return {revision_id: float(area) for revision_id, area in map(str.split, lines)}


def check_edits(folder, case_id, areas):
    with Study.open(folder) as study:
        outbox = Outbox(study)
        outbox.retry()
        assert not outbox.held
        assert not outbox.damaged_files
        editor = editor_of(study, LEAD, case_id)
        ancestors = {revision.id for revision in revisions.ancestry(editor.history, editor.head.revision_id)}
        for revision_id, area in areas.items():
            assert revision_id in ancestors
            assert editor.at(revision_id).outline("glands").area == area


def warm_up(study):
    """Has this process load all that an edit needs, so that no child spends its short life on that."""
    rng = np.random.default_rng(0)
    editor = editor_of(study, FIRST, add_case(study))
    editor.apply("Edit", without_gland(editor.annotation))
    for _ in range(WARM_UP_EDITS):
        random_edit(rng, lid_of())
    gc.freeze()  # or each child's collector would touch, and so copy, all of this process's memory


def main(folder, kills, seed):
    # One engine serves every opening, so that each SQL statement is compiled once. Its connections are still new.
    database.connect = cache(database.connect)
    delays = np.random.default_rng(seed).uniform(0, MAX_SECONDS_BEFORE_KILL, kills)
    with Study.open(folder) as study:
        warm_up(study)
        edit_count = 0
        for delay in delays:
            case_id = add_case(study)
            areas = kill_an_editor(study, case_id, seed, delay)
            check_edits(folder, case_id, areas)
            edit_count += len(areas)
        finish(study, Check())
    print(edit_count)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
