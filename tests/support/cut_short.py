"""Running a job in a process that dies at a chosen moment, with no chance to tidy up."""

import multiprocessing
import os
import sys
from importlib import import_module

from meibodesk.workflows.jobs.dispatch import run_job

KILLED = 9
# Forking is quicker, but Windows cannot, and on macOS it is not safe once Qt has started.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def die_in_job(folder, request, at, call_number=1):
    """Runs a job until it calls the function `at`, such as "shutil.rmtree", for the `call_number`th time."""
    child = multiprocessing.get_context(START_METHOD).Process(target=_run, args=(folder, request, at, call_number))
    child.start()
    child.join()
    assert child.exitcode == KILLED


def _run(folder, request, at, call_number):
    _die_at(at, call_number)
    list(run_job(folder, request))


def _die_at(dotted_name, call_number):
    module_name, _, name = dotted_name.rpartition(".")
    module = import_module(module_name)
    function = getattr(module, name)
    calls = []

    def deadly(*arguments, **keywords):
        calls.append(name)
        if len(calls) == call_number:
            os._exit(KILLED)
        return function(*arguments, **keywords)

    setattr(module, name, deadly)
