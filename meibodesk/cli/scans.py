"""Commands that work on scans, and on pictures of jaws."""

from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli.console import follow
from meibodesk.cli.options import Device, DeviceOption, ModelOption, OutOption, StudyArgument, UnitsOption
from meibodesk.jaws.fitting.result import Span
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.study.folder import Study
from meibodesk.study.people import command_user
from meibodesk.workflows.jobs.requests import JawPicture, Reconstruct, RegistrationMethod
from meibodesk.workflows.scans.reconstructing import Outputs, pair_file, reconstruct_file, render_file

commands = typer.Typer()

JawOption = Annotated[
    Jaw | None, typer.Option(case_sensitive=False, help="Which jaw, in place of the model's judgement.")
]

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
    jaw: JawOption = None,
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
    view: Annotated[Aspect, typer.Option(case_sensitive=False, help="Which side to picture.")] = Aspect.FRONT,
) -> None:
    """Picture a jaw from the front or onto its crowns, by a fixed camera."""
    follow(render_file(scan, out, aspect=view, sketch=sketch, units=units))


@commands.command()
def reconstruct(
    picture: PictureArgument,
    out: Annotated[Path, typer.Option(metavar="CLOUD.ply")],
    second: Annotated[Path | None, typer.Argument(metavar="[PICTURE]", help="The same jaw in the other view.")] = None,
    sketch: SketchOption = False,
    jaw: JawOption = None,
    marks: Annotated[
        Path | None,
        typer.Option(metavar="FILE.json", help='The middle of each tooth in the first picture: {"11": [x, y]}.'),
    ] = None,
    mirror: Annotated[bool, typer.Option("--mirror", help="The occlusal picture was taken in a mirror.")] = False,
    width_mm: Annotated[float | None, typer.Option(metavar="X", help="The jaw's width from side to side.")] = None,
    width_across: Annotated[
        Span | None,
        typer.Option(case_sensitive=False, help="What the width is across: the gum or, from marks alone, the teeth."),
    ] = None,
    mesh: Annotated[Path | None, typer.Option(metavar="MESH.stl", help="Write the mesh too.")] = None,
    outline: OutlineOption = None,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
) -> None:
    """Estimate a jaw in 3D from a front view, an occlusal view or both. It is not fit for making appliances."""
    least, most = (width_across or Span.GUM).limits_mm
    if width_mm is not None and not least <= width_mm <= most:
        raise typer.BadParameter(f"--width-mm must be from {least} to {most}")
    if width_across and width_mm is None:
        raise typer.BadParameter("--width-across needs --width-mm")
    pictures = (JawPicture(picture, outline), JawPicture(second)) if second else (JawPicture(picture, outline),)
    request = Reconstruct(pictures, sketch, device, model, jaw, in_mirror=mirror)
    follow(reconstruct_file(request, Outputs(out, mesh), width_mm, width_across, marks))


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
    request = Reconstruct((JawPicture(picture, outline),), sketch, device, model)
    with Study.open(study) as opened:
        follow(pair_file(opened, scan, request, command_user(study)))
