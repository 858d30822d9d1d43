"""The benchmarks' scorer: on known answers, and beside the scorer that may come with the public data."""

import json
import runpy
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks import scoring
from meibodesk.formats.scans.files import read_scan


def test_only_a_gland_that_stands_alone_and_is_matched_by_one_outline_is_found():
    true = np.zeros((200, 200), bool)
    true[10:150, 10:20] = True
    true[10:150, 40:50] = True
    true[10:150, 80:190] = True  # too wide to be one gland
    numbers = np.zeros((200, 200), np.uint16)
    numbers[10:100, 10:20] = 1
    for third in range(3):
        numbers[10 + 47 * third : 57 + 47 * third, 40:50] = 2 + third
    assert list(scoring.lone_glands_found(numbers, true)) == [True, False]


def test_a_cloud_that_was_only_moved_is_at_no_distance():
    cloud = np.random.default_rng(0).normal(0, [20, 5, 10], (2000, 3))
    moved = Rotation.from_euler("y", 4, degrees=True).apply(cloud) + 30
    assert scoring.surface_distance(moved, cloud) < 0.001


@pytest.fixture
def other_scorer(data):
    path = data.parent / "score.py"
    if not path.exists():
        pytest.skip("the data has no scorer beside it")
    return runpy.run_path(str(path))


def test_lids_get_the_other_scorers_figures(cli, data, other_scorer, tmp_path):
    split = data / "mgd1k/val"
    header, *lines = (split / "grades.csv").read_text("utf-8").splitlines()
    (tmp_path / "grades.csv").write_text("\n".join([header, *lines[::6]]), "utf-8")
    for layer in ("eyelid", "glands"):
        shutil.copytree(split / layer, tmp_path / layer)
    images = [split / "images" / row["image"] for row in scoring.rows_by_stem(tmp_path / "grades.csv").values()]
    cli("analyze", *images, "--out", tmp_path / "out")
    expected = other_scorer["score_lids"](tmp_path / "out", tmp_path)
    assert scoring.score_lids(tmp_path / "out", tmp_path) == pytest.approx(expected)


def test_teeth_and_surfaces_get_the_other_scorers_figures(data, other_scorer, tmp_path):
    split = data / "jaws/val"
    rng = np.random.default_rng(0)
    for path in split.glob("*.json"):
        labels = np.array(json.loads(path.read_bytes())["labels"])
        labels[labels == rng.choice(labels)] = 18
        labels[rng.integers(len(labels), size=400)] = rng.integers(50, size=400)
        (tmp_path / path.name).write_text(json.dumps({"labels": labels.tolist()}))
    assert scoring.score_teeth(tmp_path, split) == pytest.approx(other_scorer["score_teeth"](tmp_path, split))

    first, second = (read_scan(path).scan.vertices.astype(float) for path in sorted(split.glob("*_U.ply"))[:2])
    expected, _ = other_scorer["surface_error"](first, second)
    assert scoring.surface_distance(first, second) == pytest.approx(expected, abs=0.001)
