"""Commands that work on scans, and on pictures of jaws."""

from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli.console import follow
from meibodesk.cli.options import Device, DeviceOption, ModelOption, OutOption, StudyArgument, UnitsOption
from meibodesk.jaws.numbering import Jaw
from meibodesk.study.folder import Study
from meibodesk.study.people import command_user
from meibodesk.workflows.jobs.requests import Reconstruct, RegistrationMethod
from meibodesk.workflows.scans.reconstructing import pair_file, reconstruct_file, render_file
from meibodesk.workflows.scans.reconstructions import MAX_JAW_WIDTH_MM, MIN_JAW_WIDTH_MM

commands = typer.Typer()

# What describes a picture to reconstruct from. `reconstruct` and `pair` both take these, with a device and a model.
PictureArgument = Annotated[Path, typer.Argument(metavar="PICTURE")]
SketchOption = Annotated[bool, typer.Option("--sketch", help="The picture is a line drawing.")]
OutlineOption = Annotated[
    Path | None, typer.Option(metavar="MASK.png", help="White on the cast, in place of the model's outline.")
]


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
    from meibodesk.workflows.scans.labelling import (
        label_files,
        load_teeth_model,  # imports torch
    )

    follow(label_files(scans, out, load_teeth_model(device, model), units, jaw))


@commands.command()
def register(
    moving: Annotated[Path, typer.Argument(metavar="MOVING")],
    fixed: Annotated[Path, typer.Argument(metavar="FIXED")],
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="Where the matrix and the quality of the fit go.")],
    method: Annotated[
        RegistrationMethod, typer.Option(case_sensitive=False, help="How points are matched.")
    ] = RegistrationMethod.FPFH,
) -> None:
    """Find the rigid motion that takes one scan onto another, from any pose."""
    from meibodesk.workflows.scans.registering import register_files  # imports Open3D

    follow(register_files(moving, fixed, out, method))


@commands.command()
def render(
    scan: Annotated[Path, typer.Argument(metavar="SCAN")],
    out: Annotated[Path, typer.Option(metavar="PHOTO.png")],
    sketch: SketchOption = False,
    units: UnitsOption = None,
) -> None:
    """Picture a jaw from the front, by a fixed camera."""
    follow(render_file(scan, out, sketch=sketch, units=units))


@commands.command()
def reconstruct(
    picture: PictureArgument,
    out: Annotated[Path, typer.Option(metavar="CLOUD.ply")],
    sketch: SketchOption = False,
    width_mm: Annotated[
        float | None, typer.Option(metavar="X", help="The jaw's width from side to side, gum included.")
    ] = None,
    mesh: Annotated[Path | None, typer.Option(metavar="MESH.stl", help="Write the mesh too.")] = None,
    outline: OutlineOption = None,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
) -> None:
    """Estimate an upper jaw in 3D from one picture. Measured on renders only; not fit for making appliances."""
    if width_mm is not None and not MIN_JAW_WIDTH_MM <= width_mm <= MAX_JAW_WIDTH_MM:
        raise typer.BadParameter(f"--width-mm must be from {MIN_JAW_WIDTH_MM} to {MAX_JAW_WIDTH_MM}")
    request = Reconstruct(picture, sketch, outline, device, model)
    follow(reconstruct_file(request, out, mesh, width_mm))


@commands.command()
def pair(
    study: StudyArgument,
    scan: Annotated[str, typer.Argument(metavar="SCAN", help="The name of a scan in the study.")],
    picture: PictureArgument,
    sketch: SketchOption = False,
    outline: OutlineOption = None,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
) -> None:
    """Keep a real photo or sketch with the scan of the same jaw, for training."""
    request = Reconstruct(picture, sketch, outline, device, model)
    with Study.open(study) as opened:
        follow(pair_file(opened, scan, request, command_user(study)))
