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


@commands.command()
def render(
    scan: Annotated[Path, typer.Argument(metavar="SCAN")],
    out: Annotated[Path, typer.Option(metavar="PHOTO.png")],
    sketch: Annotated[bool, typer.Option("--sketch", help="A line drawing.")] = False,
    units: UnitsOption = None,
) -> None:
    """Picture a jaw from the front, by a fixed camera."""
    from meibodesk.workflows.scans.reconstructing import render_file

    follow(render_file(scan, out, sketch, units))


@commands.command()
def reconstruct(
    picture: Annotated[Path, typer.Argument(metavar="PICTURE")],
    out: Annotated[Path, typer.Option(metavar="CLOUD.ply")],
    mesh: Annotated[Path | None, typer.Option(metavar="MESH.stl", help="Write a mesh too.")] = None,
    width_mm: Annotated[float | None, typer.Option(metavar="X", min=20, max=150, help="Of the whole cast.")] = None,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
) -> None:
    """Estimate an upper jaw in 3D from one photo. Measured on renders only; not fit for making appliances."""
    from meibodesk.workflows.scans.reconstructing import reconstruct_file

    follow(reconstruct_file(picture, out, mesh, model, device, width_mm))
