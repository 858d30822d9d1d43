"""The MGD-1K data set, as it is published."""

import re
from dataclasses import dataclass
from pathlib import Path

from meibodesk.layers import Layer

FOLDER = "Expore MGD1k Dataset"  # sic
PICTURES = "Original Images"
MASKS = {Layer.EYELID: "Eyelid Lebels", Layer.GLANDS: "Meibomian Gland Labels"}  # sic
GRADE_COLUMNS = ("image", "meiboscore")  # the table has no header
DEVICE = "LipiView II"


@dataclass(frozen=True)
class Published:
    pictures: Path
    masks: dict[Layer, Path]
    grades: Path | None


def find(folder: Path) -> Published | None:
    """In the folder of the set, or in the download that holds it. Its other files are not pictures of lids."""
    for root in (folder, folder / FOLDER, *folder.glob(f"MGD1*/{FOLDER}")):
        masks = {layer: root / name for layer, name in MASKS.items() if (root / name).is_dir()}
        if masks and (pictures := root / PICTURES).is_dir():
            tables = (path for depth in range(3) for path in sorted(root.glob("*/" * depth + "[!.]*.csv")))
            return Published(pictures, masks, min(tables, key=lambda path: not is_grade_table(path), default=None))
    return None


def is_grade_table(path: Path) -> bool:
    return path.name.casefold() == "images with meiboscore.csv"


def subject_of(stem: str) -> str | None:
    """The number that ends the name."""
    return found[1] if (found := re.search(r"_(\d+)(?: ?\(\d+\))?$", stem)) else None
