"""The process that runs one job for the window: `python -m meibodesk.workflows.worker STUDY`.

It reads the request from its input and writes events to its output. The end of its input cancels the job,
so it also stops when the window dies.
"""

import os
import sys
import threading
from pathlib import Path

from meibodesk import error_log
from meibodesk.errors import EXPECTED, describe
from meibodesk.progress import Event, Failure
from meibodesk.workflows.messages import from_line, to_line


def main(folder: Path) -> None:
    # Whatever a library prints must not land among the events.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(event: Event) -> None:
        events.write(to_line(event))

    def fail(error: BaseException) -> None:
        send(Failure(describe(error) if isinstance(error, EXPECTED) else error_log.record(error)))

    error_log.watch(fail)
    request = from_line(sys.stdin.buffer.readline())
    waiting = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    try:
        from meibodesk.workflows.jobs import run_job  # here, so that a broken library is reported too

        for event in run_job(folder, request):
            send(event)
            if waiting.ident is None:
                waiting.start()  # not sooner: on Windows, a read of the input blocks the loading of libraries
            elif not waiting.is_alive():
                break
    except BrokenPipeError:
        pass
    except Exception as error:
        fail(error)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
