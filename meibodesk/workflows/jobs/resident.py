"""The process that keeps a model loaded, so that it can answer the window at once.

    python -m meibodesk.workflows.jobs.resident STUDY clicks NAME [download]
    python -m meibodesk.workflows.jobs.resident STUDY redraws

It sends `Finished` when it is ready. It then reads a request from each line of its input, and writes the answer as a
line of its output. It ends at the first failure, or when its input does.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from meibodesk import error_log
from meibodesk.device_reports import device_listeners
from meibodesk.starting import import_model_libraries
from meibodesk.workflows.jobs.messages import Message, from_line, reserve_input, reserve_output, to_line
from meibodesk.workflows.lids.redrawing.messages import Redraw
from meibodesk.workflows.plugins.click_server import serve_clicks
from meibodesk.workflows.plugins.clicks import Clicked

Asked = TypeVar("Asked")


def main(folder: str, service: str, assistant: str = "", download: str = "") -> None:
    """Serves the requests on stdin. Any word for `download` says that the user has agreed to the download."""
    with reserve_input() as lines, reserve_output() as output:
        device_listeners.append(lambda news: output.write(to_line(news)))
        try:
            for answer in _answers(Path(folder), service, assistant, lines, may_download=bool(download)):
                output.write(to_line(answer))
        except Exception as error:
            output.write(to_line(error_log.failure_of(error)))


def _answers(folder: Path, service: str, assistant: str, lines: BinaryIO, *, may_download: bool) -> Iterator[Message]:
    if service == "clicks":
        return serve_clicks(folder, assistant, may_download, _requests(Clicked, lines))
    import_model_libraries()
    from meibodesk.workflows.lids.redrawing.server import serve_redraws  # imports torch

    return serve_redraws(folder, _requests(Redraw, lines))


def _requests(kind: type[Asked], lines: BinaryIO) -> Iterator[Asked]:
    """Yields the request in each line."""
    for line in lines:
        request = from_line(line)
        assert isinstance(request, kind)
        yield request


if __name__ == "__main__":
    main(*sys.argv[1:])
