"""The command line."""

import sys


def say(message: str) -> None:
    """One line, whatever a file's name holds."""
    print("".join(char if char.isprintable() else ascii(char)[1:-1] for char in message), file=sys.stderr)
