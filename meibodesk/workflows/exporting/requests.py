"""What an export is asked to do, as plain values that the window can make without the writers."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Export:
    """Writes the lids in the format of outlines that `format` names or, with none, in the mask layout.

    An excluded lid's picture is written only `with_excluded`. `case_ids` narrows the export to those cases.
    """

    out: Path
    approved_only: bool = False
    with_images: bool = False
    format: str | None = None
    with_excluded: bool = False
    case_ids: tuple[int, ...] | None = None


@dataclass(frozen=True)
class ExportScans:
    """Writes the labelled scans, a mesh of each tooth, and tables of their sizes.

    An excluded scan's meshes are written only `with_excluded`. `case_ids` narrows the export to those cases.
    """

    out: Path
    approved_only: bool = False
    with_excluded: bool = False
    case_ids: tuple[int, ...] | None = None


@dataclass(frozen=True)
class ExportTables:
    """Writes the tables for statistics, of the study as it stands or as a `snapshot` froze it.

    To `de_identify`, it takes those of the lab's columns that are safe or in `keep_columns`, and not in `drop_columns`.
    `readings` adds a table of what each blind reader submitted, by name.
    """

    out: Path
    snapshot: str | None = None
    approved_only: bool = False
    de_identify: bool = False
    keep_columns: tuple[str, ...] = ()
    drop_columns: tuple[str, ...] = ()
    readings: bool = False

    @property
    def conflict(self) -> str:
        """Why these options cannot go together, or empty."""
        if self.readings and (self.de_identify or self.snapshot):
            return "Readings are exported by name and as they stand: not de-identified, nor from a snapshot."
        return ""
