"""Commands that look after a study and this installation."""

from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli.console import follow, run
from meibodesk.cli.options import ScaleOption, StudyArgument
from meibodesk.lids.atrophy.plate import Plate
from meibodesk.study.cases import set_device_scale
from meibodesk.study.folder import Study
from meibodesk.study.lid_settings import choose_plate, plate_of
from meibodesk.study.people import command_user
from meibodesk.workflows.jobs.requests import BackUp, Check, DeriveAtrophy, Move, Restore

commands = typer.Typer()


@commands.command()
def check(study: StudyArgument) -> None:
    """Exit with 0 when the database and every stored file are whole."""
    run(study, Check())


@commands.command()
def backup(study: StudyArgument, out: Annotated[Path, typer.Option(metavar="FILE.zip")]) -> None:
    """Copy the whole study into one file."""
    run(study, BackUp(out))


@commands.command()
def restore(archive: Annotated[Path, typer.Argument(metavar="FILE.zip")], study: StudyArgument) -> None:
    """Unpack a backup as a new study."""
    run(study, Restore(archive))


@commands.command()
def move(
    study: StudyArgument,
    to: Annotated[str, typer.Option(metavar="ADDRESS", help="postgresql://user@server/database, or 'local'.")],
) -> None:
    """Move a study's records to a PostgreSQL server, or back. The password comes from PGPASSWORD or pgpass."""
    address = None if to.casefold() in ("local", "sqlite") else to
    run(study, Move(address))


@commands.command()
def scale(
    study: StudyArgument, camera: Annotated[str, typer.Option(metavar="NAME")], mm_per_pixel: ScaleOption = None
) -> None:
    """Set a device's scale or, with no --mm-per-pixel, forget it."""
    with Study.open(study) as opened, opened.writing() as db:
        set_device_scale(db, camera, mm_per_pixel)


@commands.command()
def atrophy(
    study: StudyArgument,
    plate: Annotated[
        Plate | None, typer.Option(help="The tarsal plate: estimated in the eyelid, or all of it.")
    ] = None,
    derive: Annotated[bool, typer.Option("--derive", help="Derive the rule's unapproved atrophy afresh.")] = False,
) -> None:
    """Show or set how a study's atrophy is derived."""
    with Study.open(study) as opened:
        if plate:
            choose_plate(opened, plate, command_user(study))
        current = plate_of(opened)
    print(f"Plate: {current}. {current.sentence}")
    if derive:
        run(study, DeriveAtrophy(command_user(study)))


@commands.command()
def doctor() -> None:
    """Show versions and devices, what is missing, and how to get it."""
    from meibodesk.cli.doctor import examine  # imports torch

    follow(examine())
