"""Scores `meibodesk analyze` on MGD-1K: `python -m benchmarks.lids [SPLIT]`.

It is scored twice: as the files are named, which tells eye and lid, and under names that tell nothing.
"""

import csv
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import MGD1K, graded_lids, report, run_command, scratch_folder
from benchmarks.scoring import rows_by_stem, score_lids
from meibodesk.arrays import Array
from meibodesk.stats.agreement import quadratic_kappa
from meibodesk.stats.bootstrap import bootstrap_interval

# By the scorer's name for each figure.
TARGETS: dict[str, dict[str, float]] = {
    "gland_iou": {"at_least": 0.7},
    "eyelid_iou": {"at_least": 0.945},
    "lone_gland_recall": {"at_least": 0.73},
    "fused_share": {"at_most": 0.06},
    "glands_per_lid": {"at_least": 15, "at_most": 26},
    "atrophy_spearman": {"at_least": 0.7},
    "meiboscore_accuracy": {},
    "meiboscore_kappa": {"at_least": 0.45},
    "suggested_kappa": {"at_least": 0.65},
    "suggested_balanced_accuracy": {"at_least": 0.62},
}


def copy_with_hidden_names(split: str, folder: Path) -> None:
    """Copies the split's images, masks and grades into the folder, with the lids numbered in a random order."""
    for part in ("images", "eyelid", "glands"):
        (folder / part).mkdir(parents=True)

    rows = graded_lids(split)
    numbers = np.random.default_rng(0).permutation(len(rows))
    for row, number in zip(rows, numbers, strict=True):
        old_name = Path(row["image"])
        new_name = old_name.with_stem(f"picture{number}")
        shutil.copy(MGD1K / split / "images" / old_name, folder / "images" / new_name)
        for layer in ("eyelid", "glands"):
            shutil.copy(MGD1K / split / layer / f"{old_name.stem}.png", folder / layer / f"{new_name.stem}.png")
        row["image"] = new_name.name

    with (folder / "grades.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, fieldnames=list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def print_kappa_intervals(reference: Path, out: Path) -> None:
    """Prints how far the kappas of the meiboscore and of the suggested grade might differ on other subjects."""
    true_rows = rows_by_stem(reference / "grades.csv")
    written_rows = rows_by_stem(out / "images.csv")
    true = np.array([int(row["meiboscore"]) for row in true_rows.values()])
    subjects = [row["subject"] for row in true_rows.values()]

    def kappa(given: Array, sample: Array) -> float:
        return quadratic_kappa(given[sample], true[sample])

    for column in ("meiboscore", "suggested_grade"):
        given = np.array([int(written_rows[stem][column]) for stem in true_rows])
        low, high = bootstrap_interval(partial(kappa, given), subjects)
        print(f"95% interval of the kappa of {column}, resampling subjects: {low:.2f} to {high:.2f}")


def analyze_and_score(reference: Path, out: Path) -> None:
    """Analyses the reference folder's images into `out`, and reports how the results compare with its masks."""
    cost = run_command("analyze", reference / "images", "--out", out)
    figures = score_lids(out, reference)
    for name, target in TARGETS.items():
        report(name, figures[name], **target)
    report("Most memory (MB)", cost.megabytes, at_most=1500)
    print_kappa_intervals(reference, out)


def main(split: str = "test") -> None:
    with scratch_folder() as scratch:
        analyze_and_score(MGD1K / split, out=scratch / "named")
        print("\nWith the names hidden")
        copy_with_hidden_names(split, scratch / "renamed")
        analyze_and_score(scratch / "renamed", out=scratch / "hidden")


if __name__ == "__main__":
    main(*sys.argv[1:])
