"""Time and memory of `analyze`, from files to written results, start-up included."""

import tempfile

from benchmarks.common import MGD1K, graded_lids, report, run_command

if __name__ == "__main__":
    for split in ("test", "train"):
        with tempfile.TemporaryDirectory() as out:
            seconds, memory = run_command("analyze", MGD1K / split / "images", "--out", out, "--device", "cpu")
        count = len(graded_lids(split))
        report(f"Seconds an image, {count} images", seconds / count, at_most=0.4)
        report(f"Most memory (MB), {count} images", memory, at_most=1500)
