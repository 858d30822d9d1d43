"""The commands of `meibodesk`, put together."""

from pathlib import Path
from typing import Annotated

import typer

from meibodesk import __version__
from meibodesk.cli import pictures, results, scans, studies, training
from meibodesk.cli.console import follow
from meibodesk.models import nvidia
from meibodesk.workflows.wording import RESEARCH_ONLY

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, epilog=RESEARCH_ONLY)
for part in (pictures, scans, results, training, studies):
    app.add_typer(part.commands)


@app.callback(invoke_without_command=True)
def meibodesk(version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False) -> None:
    """Pre-draw, correct and measure meibography images and dental scans. With no command, opens the window."""
    if version:
        print(f"MeiboDesk {__version__}")
        raise typer.Exit


@app.command(hidden=True)
def window(paths: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    from meibodesk.gui.application import run_window

    raise typer.Exit(run_window(paths or []))


@app.command()
def demo() -> None:
    """Open the window on a study of generated lids."""
    from meibodesk.gui.application import run_window

    raise typer.Exit(run_window([], demo=True))


@app.command("install-cuda")
def install_cuda() -> None:
    """Download the build of torch that suits this computer's NVIDIA card, if it has one."""
    follow(nvidia.install_cuda())


def run_command(arguments: list[str]) -> None:
    command = typer.main.get_command(app)
    assert isinstance(command, typer.core.TyperGroup)
    if arguments[0] not in command.commands and Path(arguments[0]).exists():
        arguments = ["window", *arguments]
    command(arguments, prog_name="meibodesk")
