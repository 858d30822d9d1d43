"""The process that runs one job for the window: `python -m meibodesk.workflows.jobs.worker`.

Its input has a line with the study's folder and who has it open, and one with the request. Its output has the events.
The end of its input cancels the job, so it also stops when the window dies.
With `--with-models`, it imports their libraries before it reads anything.
"""

import json
import os
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from meibodesk import error_log
from meibodesk.device_reports import device_listeners
from meibodesk.progress import Event, PluginFault
from meibodesk.starting import collect_rarely, import_model_libraries
from meibodesk.study.terms import Person, Role
from meibodesk.workflows.jobs.messages import from_line, reserve_input, reserve_output, to_line
from meibodesk.workflows.jobs.requests import Request
from meibodesk.workflows.plugins.registry import fault_listeners


def main() -> None:
    """Waits for one request, and runs it. Every error is sent to the window as a failure."""
    collect_rarely()
    orders = reserve_input()
    output = reserve_output()

    def send(event: Event) -> None:
        output.write(to_line(event))

    def send_failure(error: BaseException) -> None:
        send(error_log.failure_of(error))

    error_log.watch(send_failure)
    fault_listeners.append(lambda message: send(PluginFault(message)))
    device_listeners.append(send)
    if "--with-models" in sys.argv:
        with suppress(Exception):  # the job meets the same fault again, and reports it
            import_model_libraries()
            import_module("meibodesk.workflows.jobs.dispatch")

    folder_line = orders.readline()
    if not folder_line:
        return  # the window has closed without a job for this worker
    folder, name_and_role = json.loads(folder_line)
    person = Person(name_and_role[0], Role(name_and_role[1])) if name_and_role else None
    request = from_line(orders.readline())
    assert isinstance(request, Request)

    # This thread lives until the input ends. It reads the descriptor, as a file's lock would hold up Python's exit.
    input_watcher = threading.Thread(target=os.read, args=(os.dup(orders.fileno()), 1), daemon=True)
    input_watcher.start()
    try:
        from meibodesk.workflows.jobs.dispatch import run_job  # here, so that a broken library is reported too

        for event in run_job(Path(folder), request, person):
            send(event)
            if not input_watcher.is_alive():
                break
    except BrokenPipeError:
        pass  # the window is gone, so there is nobody to tell
    except Exception as error:
        send_failure(error)


if __name__ == "__main__":
    main()
