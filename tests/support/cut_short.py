"""Running a job in a process that dies at a chosen moment, with no chance to tidy up."""

import os
from importlib import import_module

import pytest

from meibodesk.workflows.jobs.dispatch import run_job

KILLED = 9
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="the job that dies is forked")


def die_in_job(folder, request, at, call_number=1):
    """Runs a job until it calls the function `at`, such as "shutil.rmtree", for the `call_number`th time."""
    child = os.fork()
    if child == 0:
        try:
            _die_at(at, call_number)
            list(run_job(folder, request))
        finally:
            os._exit(0)
    _, wait_status = os.waitpid(child, 0)
    assert os.waitstatus_to_exitcode(wait_status) == KILLED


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
