"""Commands for visits and their reports, and those that turn a study into rankings and snapshots."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli import say
from meibodesk.cli.console import follow, produce, run
from meibodesk.cli.options import (
    ApprovedOption,
    DayOption,
    Device,
    DeviceOption,
    JsonOption,
    ModelOption,
    SnapshotOption,
    StudyArgument,
)
from meibodesk.formats.charts import Paper
from meibodesk.formats.json_files import read_json
from meibodesk.lids.terms import Lid
from meibodesk.progress import Event, Notice, VisitAdded
from meibodesk.study.folder import Study
from meibodesk.study.people import command_user
from meibodesk.workflows.cohorts.findings import Findings
from meibodesk.workflows.cohorts.records import freeze_snapshot
from meibodesk.workflows.jobs.requests import AddVisit, Printing, Rank, Reader, Report

commands = typer.Typer()
COLUMN_GAP = 3  # spaces between the columns of a printed table


SubjectOption = Annotated[str, typer.Option(metavar="CODE")]
ReaderOption = Annotated[Reader, typer.Option("--for", help="Whom the report is for.")]
PaperOption = Annotated[Paper, typer.Option(case_sensitive=False, help="Of the report.")]
NameOption = Annotated[str, typer.Option(help="The patient's, to print. It is not stored.", show_default=False)]
PixelSizesOption = Annotated[bool, typer.Option("--pixel-sizes", help="In the record, where no scale is known.")]


@commands.command()
def report(
    study: StudyArgument,
    subject: SubjectOption,
    out: Annotated[Path, typer.Option(metavar="FILE.pdf", help="Or .png or .svg.")],
    visit: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Without it, the newest.")] = None,
    reader: ReaderOption = Reader.RECORD,
    paper: PaperOption = Paper.A4,
    name: NameOption = "",
    pixel_sizes: PixelSizesOption = False,
) -> None:
    """Write a report of a visit, for the record or for the patient."""
    printing = Printing(reader, paper, name, pixel_sizes)
    run(study, Report(subject, out, day=visit.date() if visit else None, printing=printing))


@commands.command("visit")
def add_visit(
    study: StudyArgument,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="One patient's pictures, or their folder.")],
    subject: SubjectOption,
    day: DayOption = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.pdf", help="Write a report there.")] = None,
    reader: ReaderOption = Reader.PATIENT,
    paper: PaperOption = Paper.A4,
    name: NameOption = "",
    pixel_sizes: PixelSizesOption = False,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="The device that took the pictures.")] = None,
    pattern: Annotated[str | None, typer.Option(help="Of the file names. It is remembered for the camera.")] = None,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
) -> None:
    """Import, draw and report one visit. Creates the study if need be."""
    from meibodesk.workflows.jobs.dispatch import run_job  # the other commands start sooner without it

    def events() -> Iterator[Event]:
        for event in run_job(study, AddVisit(paths, subject, day, camera, pattern, device, model)):
            if isinstance(event, VisitAdded) and report:
                yield Notice(event.message)
                printing = Printing(reader, paper, name, pixel_sizes)
                yield from run_job(study, Report(event.subject, report, event.day, printing=printing))
            else:
                yield event

    follow(events())


@commands.command()
def rank(
    study: StudyArgument,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="One of the lab's columns.")] = None,
    ghosts: Annotated[bool, typer.Option("--ghosts", help="Instead, what tells ghosts from normal glands.")] = False,
    lid: Annotated[Lid | None, typer.Option(help="Only these lids.")] = None,
    approved: ApprovedOption = False,
    snapshot: SnapshotOption = None,
    as_json: JsonOption = False,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Rank the features that predict a column, cross-validated by subject."""
    if bool(column) == ghosts:
        raise typer.BadParameter("give either --column or --ghosts")
    request = Rank(column, lid, approved_only=approved, snapshot=snapshot, device=device)
    findings = read_json(produce(study, request), Findings)
    if as_json:
        ranking = {**asdict(findings.ranking), "chance": findings.ranking.chance, "notes": findings.notes}
        print(json.dumps({**ranking, "regression": [asdict(relation) for relation in findings.related]}))
        return
    # The ranking comes first, where scripts have always found it.
    for table in reversed(findings.tables):
        for line in [*_aligned([table.headings, *table.texts]), ""]:
            print(line)
    for note in findings.notes:
        print(note)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Returns a table's rows as lines of text, with each column as wide as its longest cell."""
    widths = [max(len(cell) for cell in column) + COLUMN_GAP for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("".join(padded).rstrip())
    return lines


@commands.command()
def snapshot(study: StudyArgument, name: str) -> None:
    """Freeze the study's results under a name, for publishing. Prints a methods paragraph."""
    with Study.open(study) as opened:
        frozen = freeze_snapshot(opened, name, command_user(study))
    print(frozen.methods)
    say(f"`meibodesk export --format tables --snapshot` makes the tables of {frozen.name} again at any time.")
