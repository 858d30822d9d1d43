"""Lays a download of MGD-1K out as the benchmarks read it: `python -m benchmarks.lay_out DOWNLOAD`.

Its subjects are dealt to `train`, `val` and `test` by chance. The shipped model learned from most of them, so only a
model that is trained on this `train` can be judged fairly on this `test`.
"""

import shutil
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common import MGD1K, run_command, scratch_folder
from meibodesk.formats.tables.spreadsheets import write_csv
from tests.support.lab import rows_of

SPLIT_SHARES = {"train": 0.78, "val": 0.06, "test": 0.16}
HEADINGS = ["image", "subject", "eye", "lid", "meiboscore"]


def main(download: str) -> None:
    if MGD1K.exists():
        sys.exit(f"{MGD1K} is there already. Name another folder in MEIBODESK_DATA.")
    with scratch_folder() as scratch:
        exported = scratch / "exported"
        run_command("import", scratch / "study", download, "--approve")
        run_command("export", scratch / "study", "--format", "masks", "--with-images", "--out", exported)

        lids = [row for row in rows_of(exported / "images.csv") if row["clinician_grade"]]
        subjects = sorted({row["subject"] for row in lids})
        splits = np.random.default_rng(0).choice(list(SPLIT_SHARES), len(subjects), p=list(SPLIT_SHARES.values()))
        split_of_subject = dict(zip(subjects, splits, strict=True))
        pictures = {path.stem: path for path in (exported / "images").iterdir()}
        grades = defaultdict(list)
        for row in lids:
            split = split_of_subject[row["subject"]]
            picture = pictures[row["stem"]]
            for path in (picture, *(exported / layer / f"{row['stem']}.png" for layer in ("eyelid", "glands"))):
                copy_into(path, MGD1K / split / path.parent.name)
            grades[split].append([picture.name, row["subject"], row["eye"], row["lid"], row["clinician_grade"]])
    for split, rows in grades.items():
        write_csv(MGD1K / split / "grades.csv", [HEADINGS, *rows])
        print(f"{split}: {len(rows)} lids")


def copy_into(path: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
