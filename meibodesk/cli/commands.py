"""The commands of `meibodesk`, put together."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from meibodesk import __version__
from meibodesk.cli.console import follow
from meibodesk.wording import RESEARCH_ONLY

commands = typer.Typer()
# The modules of this package that have commands, in the order in which they are imported.
COMMAND_MODULES = ("pictures", "importing", "exporting", "scans", "results", "training", "studies", "removing")


def meibodesk(version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False) -> None:
    """Pre-draw, correct and measure meibography images and dental scans. With no command, opens the window."""
    if version:
        print(f"MeiboDesk {__version__}")
        raise typer.Exit


# It is hidden from the help, as users open the window with no command. `run_command` sends a path here.
@commands.command(hidden=True)
def window(paths: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    """Open the window on a study, or on files to import."""
    from meibodesk.gui.shell.application import run_window

    raise typer.Exit(run_window(paths or []))


@commands.command()
def demo() -> None:
    """Open the window on a study of generated lids."""
    from meibodesk.gui.shell.application import run_window

    raise typer.Exit(run_window([], demo=True))


@commands.command("install-cuda")
def install_cuda() -> None:
    """Download the build of torch that suits this computer's NVIDIA card, if it has one."""
    from meibodesk.workflows.installing import nvidia

    follow(nvidia.install_cuda())


def load_commands(name: str) -> typer.core.TyperGroup:
    """Returns a group of commands that includes the one called `name`, or every command if there is none such.

    `COMMAND_MODULES` are imported in order until one has the command. Skipping the rest lets it start sooner.
    """
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, epilog=RESEARCH_ONLY)
    app.callback(invoke_without_command=True)(meibodesk)
    app.add_typer(commands)
    for module_name in COMMAND_MODULES:
        app.add_typer(import_module(f"meibodesk.cli.{module_name}").commands)
        group = typer.main.get_group(app)
        if name in group.commands:
            break
    return group


def run_command(arguments: list[str]) -> None:
    """Runs the command that the first argument names. If that is a path and no command, the window opens on it.

    There must be at least one argument. With none, `main` opens the window itself.
    """
    first_word = arguments[0]
    group = load_commands(first_word)
    if first_word not in group.commands and Path(first_word).exists():
        arguments = ["window", *arguments]
    group(arguments, prog_name="meibodesk")
