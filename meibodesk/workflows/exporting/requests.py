"""What an export is asked to do, as plain values that the window can make without the writers."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Export:
    """Writes the lids in the format of outlines that `format` names or, with none, in the mask layout."""

    out: Path
    approved_only: bool = False
    with_images: bool = False
    format: str | None = None


@dataclass(frozen=True)
class ExportScans:
    """Writes the labelled scans, a mesh of each tooth, and tables of their sizes."""

    out: Path
    approved_only: bool = False


@dataclass(frozen=True)
class ExportTables:
    """Writes the tables for statistics, of the study as it stands or as a `snapshot` froze it."""

    out: Path
    snapshot: str | None = None
    approved_only: bool = False
    de_identify: bool = False
