"""Commands that draw pictures."""

from pathlib import Path
from typing import Annotated

import typer

from meibodesk.cli.console import follow, run
from meibodesk.cli.options import (
    BitDepthOption,
    Device,
    DeviceOption,
    ModelOption,
    OutOption,
    ScaleOption,
    StudyArgument,
)
from meibodesk.starting import import_model_libraries
from meibodesk.workflows.jobs.requests import Predraw

commands = typer.Typer()


@commands.command()
def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Images, or folders of them.")],
    out: OutOption,
    mm_per_pixel: ScaleOption = None,
    bit_depth: BitDepthOption = None,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
) -> None:
    """Draw and measure images, with no study."""
    import_model_libraries()
    from meibodesk.workflows.lids.analysing import analyse

    follow(analyse(paths, out, device, model, mm_per_pixel, bit_depth))


@commands.command()
def predraw(
    study: StudyArgument,
    redraw: Annotated[bool, typer.Option("--redraw", help="Also draw again what nobody has touched.")] = False,
    device: DeviceOption = Device.AUTO,
    model: ModelOption = None,
) -> None:
    """Draw whatever is undrawn. Resumes after an interruption."""
    run(study, Predraw(device=device, model=model, redraw=redraw))
