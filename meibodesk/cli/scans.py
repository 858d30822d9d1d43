"""Commands that work on scan files, with no study."""

from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli.console import follow
from meibodesk.cli.options import Device, DeviceOption, ModelOption, OutOption, UnitsOption
from meibodesk.jaws.numbering import Jaw
from meibodesk.workflows.requests import Method

commands = typer.Typer()


@commands.command()
def teeth(
    scans: Annotated[list[Path], typer.Argument(metavar="SCAN...", help="Scans, or folders of them.")],
    out: OutOption,
    units: UnitsOption = None,
    jaw: Annotated[Jaw | None, typer.Option(help="Which jaw, in place of the model's judgement.")] = None,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
) -> None:
    """Label gum and each tooth by its FDI number, with no study."""
    from meibodesk.workflows.drawing import load_teeth_model  # imports torch
    from meibodesk.workflows.scans.labelling import label_files

    follow(label_files(scans, out, load_teeth_model(device, model), units, jaw))


@commands.command()
def register(
    moving: Annotated[Path, typer.Argument(metavar="MOVING")],
    fixed: Annotated[Path, typer.Argument(metavar="FIXED")],
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="Where the matrix and the quality of the fit go.")],
    method: Annotated[Method, typer.Option(case_sensitive=False, help="How points are matched.")] = Method.FPFH,
) -> None:
    """Find the rigid motion that takes one scan onto another, from any pose."""
    from meibodesk.workflows.scans.comparing import register_files  # imports Open3D

    follow(register_files(moving, fixed, out, method))
