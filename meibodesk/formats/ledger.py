"""The ledger of a folder of results: the list of the files that MeiboDesk wrote there, each with a hash of its content.

It tells them from a user's own files and edits. It is a text file, with a JSON list on each line.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class LedgerEntry(NamedTuple):
    """One file. `name` is relative to the folder, with forward slashes. `source` is empty if it is of every source."""

    name: str
    sha256: str
    source: str = ""


def read_ledger(path: Path) -> list[LedgerEntry]:
    """Returns the entries, oldest first. A line that a crash or a full disk cut short is passed over."""
    if not path.exists():
        return []
    entries = []
    for line in path.read_text(encoding="ascii", errors="replace").splitlines():
        try:
            entries.append(LedgerEntry(*json.loads(line)))
        except (ValueError, TypeError):
            continue
    return entries


def encode_ledger(entries: Iterable[LedgerEntry]) -> bytes:
    return "".join(f"{json.dumps(entry)}\n" for entry in entries).encode("ascii")


def append_to_ledger(path: Path, entry: LedgerEntry) -> None:
    with path.open("ab") as ledger:
        # The line break ends any line that was cut short, which would otherwise spoil this one.
        ledger.write(b"\n" + encode_ledger([entry]))
