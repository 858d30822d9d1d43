"""The `meibodesk` command."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path

from meibodesk import error_log
from meibodesk.cli import say
from meibodesk.errors import EXPECTED_ERRORS, describe
from meibodesk.starting import collect_rarely


def main(arguments: list[str] | None = None) -> None:
    """Runs the command line, and ends by raising `SystemExit`.

    A program that passes its own `arguments` gets any unexpected error as an exception. Without them the process is
    MeiboDesk's, and such an error is logged and reported in one line.
    """
    if arguments is None:
        arguments = sys.argv[1:]
        _print_any_name()
        error_log.watch(_report)
        atexit.register(gc.freeze)  # a last collection among torch's objects would take half a second
    collect_rarely()
    try:
        if all(_is_surely_a_path(word) for word in arguments):
            # The window opens sooner if the commands are never imported.
            from meibodesk.gui.shell.application import run_window

            sys.exit(run_window([Path(word) for word in arguments]))
        from meibodesk.cli.commands import run_command

        run_command(arguments)
    except EXPECTED_ERRORS as error:
        say(describe(error))
        sys.exit(1)


def _print_any_name() -> None:
    """Has Windows write UTF-8 to a pipe or a file, as it does to a console. Its own choice lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _report(error: BaseException) -> None:
    say(error_log.failure_of(error).message)


def _is_surely_a_path(word: str) -> bool:
    """Says whether an argument names an existing file or folder. A word of letters alone may be a command instead."""
    return Path(word).exists() and not word.isalpha()
