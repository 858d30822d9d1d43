"""The process that runs one job for the window: `python -m meibodesk.workflows.worker STUDY`.

It reads the request from its input and writes events to its output. The end of its input cancels the job,
so it also stops when the window dies.
"""

import os
import sys
import threading
from pathlib import Path

from meibodesk.errors import EXPECTED, describe
from meibodesk.progress import Event, Failure
from meibodesk.workflows.jobs import run_job
from meibodesk.workflows.messages import from_line, to_line


def main(folder: Path) -> None:
    # Whatever a library prints must not land among the events.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(event: Event) -> None:
        events.write(to_line(event))

    request = from_line(sys.stdin.buffer.readline())
    job = run_job(folder, request)
    waiting = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    try:
        for event in job:
            send(event)
            if waiting.ident is None:
                waiting.start()  # not sooner: on Windows, a read of the input blocks the loading of libraries
            elif not waiting.is_alive():
                break
    except BrokenPipeError:
        pass
    except EXPECTED as error:
        send(Failure(describe(error)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
