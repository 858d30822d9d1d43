"""Showing a job's events in a terminal."""

from collections.abc import Iterator
from pathlib import Path

import typer
from rich import progress
from rich.console import Console

from meibodesk.cli import say
from meibodesk.progress import Erased, Event, Failure, Finished, Notice, Produced, Progress
from meibodesk.workflows.jobs.requests import Request


def follow(events: Iterator[Event]) -> Finished | None:
    """Shows a job as it runs, and returns its last event. Exits with status 1 at its end if anything failed."""
    console = Console(stderr=True, soft_wrap=True)
    failed = False
    finished = None
    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)
        for event in events:
            if isinstance(event, Progress):
                bar.update(task, description=event.doing, completed=event.done, total=event.total or None)
            elif isinstance(event, Failure):
                failed = True
                say(event.message)
            elif isinstance(event, Notice):
                say(event.message)
            elif isinstance(event, Finished):
                finished = event
                if not failed:  # after a failure, no closing line may hide it or suggest success
                    say(event.message)
                if isinstance(event, Erased):
                    print(*event.report, sep="\n")
    if failed:
        raise typer.Exit(1)
    return finished


def run(study: Path, request: Request) -> Finished | None:
    """Carries out a request on the study in this folder, and shows it as `follow` does."""
    from meibodesk.workflows.jobs.dispatch import run_job  # the window opens sooner without it

    return follow(run_job(study, request))


def produce(study: Path, request: Request) -> Path:
    """Runs a job that makes a file or a folder, and returns its path."""
    finished = run(study, request)
    assert isinstance(finished, Produced)
    return finished.path
