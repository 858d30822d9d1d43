"""Fixtures that keep the tests of training small."""

import json
import shutil
from itertools import count
from types import SimpleNamespace

import pytest

from meibodesk.study.folder import Study
from tests.support.lab import LEAD, add_generated
from tests.support.synthetic_jaws import add_scan, lifelike_jaw, scan_editor


@pytest.fixture
def few_subjects(monkeypatch):
    """Lets a run learn from two subjects and be judged on two, as running the models is most of a test's time.

    A study of four subjects is then split in half. Pictures are made of one improved and one worsened case.
    """
    monkeypatch.setattr("meibodesk.workflows.training.material.MIN_TRAINING_SUBJECTS", 2)
    monkeypatch.setattr("meibodesk.workflows.training.verdict.MAX_CASES_SHOWN", 1)
    for module in ("study.splits", "workflows.training.material", "workflows.training.verdict"):
        monkeypatch.setattr(f"meibodesk.{module}.MIN_HELD_OUT_SUBJECTS", 2)


@pytest.fixture(autouse=True)
def one_second_a_step(monkeypatch):
    """Gives the trainer a clock on which each step takes a second, so that a budget is a number of steps."""
    monkeypatch.setattr("meibodesk.models.trainer.time", SimpleNamespace(monotonic=count().__next__))


@pytest.fixture
def train(cli, monkeypatch):
    """A function that runs `meibodesk train --json` for one step, or for more, and returns what it printed.

    Its pictures of scans are small, and its intervals rough. `test_verdict.py` tests the intervals at full size.
    """
    monkeypatch.setattr("meibodesk.workflows.training.tasks.common.learners.SCAN_PICTURE_WIDTH", 120)
    monkeypatch.setattr("meibodesk.stats.bootstrap.RESAMPLES", 100)

    def run(folder, *options, steps=1):
        status, printed, errors = cli("train", folder, "--minutes", (steps - 0.5) / 60, "--json", *options)
        assert status == 0, errors
        return json.loads(printed)

    return run


@pytest.fixture(scope="session")
def ten_approved_lids(tmp_path_factory):
    """The folder of a study with ten approved, generated lids of ten subjects. Tests change only copies of it."""
    with Study.open_or_create(tmp_path_factory.mktemp("ten-lids") / "study") as study:
        add_generated(study, 10)
    return study.folder


@pytest.fixture(scope="module")
def lids_and_a_jaw(tmp_path_factory):
    """A study with four approved lids and an approved jaw, from which every recipe can be prepared."""
    with Study.open_or_create(tmp_path_factory.mktemp("lab") / "study") as study:
        add_generated(study, 4)
        scan_editor(study, LEAD, add_scan(study, "jaw.ply", *lifelike_jaw(0))).approve()
        yield study


@pytest.fixture
def few_examples(monkeypatch):
    """Has each recipe prepare the fewest examples, and makes ResNet narrow."""
    tasks = "meibodesk.workflows.training.tasks"
    monkeypatch.setattr(f"{tasks}.cast.builders.VIEWS_PER_JAW", 2)
    monkeypatch.setattr(f"{tasks}.sketch.builders.DRAWINGS_PER_MESH", 2)
    monkeypatch.setattr(f"{tasks}.ghosts.marks.MIN_GLANDS_OF_EACH_CLASS", 1)
    for recipe_class in ("LidRecipe", "AdaptingRecipe"):
        monkeypatch.setattr(f"meibodesk.models.lids.training.recipe.{recipe_class}.generated_count", 1)
    monkeypatch.setattr("meibodesk.models.research.published.resnet.FIRST_STAGE_WIDTH", 16)


@pytest.fixture
def lid_study(ten_approved_lids, tmp_path):
    with Study.open(shutil.copytree(ten_approved_lids, tmp_path / "lids")) as study:
        yield study
