"""Measures how well teeth are labelled, each jaw in a random pose: `python -m benchmarks.teeth [SPLIT [MODEL_FOLDER]]`.

`python -m benchmarks.teeth graphs [GRAPH...]` instead trains a short run with each kind of graph, for equally many
steps. These are scored on `val` and on a fifth of the subjects of `train`, which they do not learn from.
"""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from benchmarks.common import DATA, report, run_to_end, scratch_study
from meibodesk.arrays import Array
from meibodesk.formats.model_files import Graph, Task
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.doubts import doubt_on_jaw
from meibodesk.jaws.labelling import ious_by_label
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.scan import Scan
from meibodesk.models.teeth.model import TeethModel
from meibodesk.models.trainer import Budget, train
from meibodesk.study.terms import Split
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.scans.labelling import load_teeth_model
from meibodesk.workflows.training.material import gather_material
from meibodesk.workflows.training.tasks.teeth.learner import TeethLearner
from tests.support import scan_variations
from tests.support.lab import LEAD, finish

CPU = torch.device("cpu")
TRAINING_STEPS = 1200
MIN_RIGHT_TOOTH_IOU = 0.5
MAX_IOU_LOST_WITHOUT_GUM = 0.05
BAD_JAW_IOU = 0.7
MAX_TURN_DEGREES = 5

# Takes a scan and its labels, and returns both as another lab might have scanned the jaw.
Change = Callable[[Scan, Array], tuple[Scan, Array]]
CHANGES: dict[str, Change] = {
    "without gum": scan_variations.without_gum,
    "with three teeth gone": scan_variations.with_gaps,
    "on a base": scan_variations.on_a_base,
    "finer": scan_variations.finer,
    "as cloud": scan_variations.as_cloud,
    "one side": scan_variations.one_side,
}
MIN_IOUS = {scan_variations.with_gaps: 0.85, scan_variations.one_side: 0.8}

VTP_TEST_PATIENTS = range(25, 37)
# Their labels count neither 14 nor 16 teeth, so which teeth they are is unknown.
VTP_LEFT_OUT = {"27_up", "29_down"}


class Scores(NamedTuple):
    """Each jaw's mean IoU, whether each tooth is right, and whether each jaw is rightly called upper or lower.

    `turns` are the degrees between each jaw's pose and the one that its true labels give.
    """

    mean_ious: list[float]
    teeth_right: list[bool]
    jaws_right: list[bool]
    turns: list[float]
    doubted: list[bool]


def jaw_paths(split: str) -> list[Path]:
    return sorted((DATA / "jaws" / split).glob("*.ply"))


def vtp_test_paths() -> list[Path]:
    stems = [f"{patient}_{jaw}" for patient in VTP_TEST_PATIENTS for jaw in ("up", "down")]
    return [DATA / "jaws-vtp" / f"{stem}.vtp" for stem in stems if stem not in VTP_LEFT_OUT]


def subject_of(path: Path) -> str:
    """Returns the subject of a file with a name such as 024_U.ply."""
    return path.name[:3]


def score(model: TeethModel, paths: Sequence[Path], change: Change = scan_variations.whole) -> Scores:
    """Changes each jaw, puts it in a random pose, labels it and scores the labels."""
    scores = Scores(mean_ious=[], teeth_right=[], jaws_right=[], turns=[], doubted=[])
    for seed, path in enumerate(paths):
        contents = read_scan(path)
        truth = read_labels(path, contents)
        true_pose = PosedJaw.of(contents.scan, truth).pose
        scan, true_labels = change(contents.scan, truth.labels(len(contents.scan.vertices)))
        motion = scan_variations.random_pose(seed)
        scan = scan.moved(motion)
        labelling = model.label(scan)
        found_pose = np.eye(4) if labelling.matrix is None else labelling.matrix
        turn = Rotation.from_matrix((found_pose @ motion @ np.linalg.inv(true_pose))[:3, :3])
        scores.turns.append(np.degrees(turn.magnitude()))
        scores.doubted.append(bool(doubt_on_jaw(scan, labelling)) or not labelling.teeth)

        # Any vertices that the change added come last, and have no true label.
        given_labels = labelling.labels(len(scan.vertices))[: len(true_labels)]
        ious = ious_by_label(given_labels, true_labels)
        scores.mean_ious.append(np.mean(list(ious.values())))
        for number in np.unique(true_labels[true_labels > 0]):
            scores.teeth_right.append(ious[number] >= MIN_RIGHT_TOOTH_IOU)
        scores.jaws_right.append(labelling.jaw is truth.jaw)
    return scores


def score_model(split: str = "test", folder: str | None = None) -> None:
    """Reports the figures of the model in a folder, or of the shipped one."""
    model = load_teeth_model("cpu", Path(folder) if folder else None)
    paths = jaw_paths(split)
    whole = score(model, paths)
    report_scores("As they are", whole, min_iou=0.89)
    report("Teeth right", np.mean(whole.teeth_right), at_least=0.92)
    min_ious = {**MIN_IOUS, scan_variations.without_gum: np.mean(whole.mean_ious) - MAX_IOU_LOST_WITHOUT_GUM}
    for name, change in CHANGES.items():
        report_scores(name.capitalize(), score(model, paths, change), min_ious.get(change))
    if split == "test":
        report_scores("Another lab's", score(model, vtp_test_paths()))


def report_scores(name: str, scores: Scores, min_iou: float | None = None) -> None:
    is_bad = np.array(scores.mean_ious) < BAD_JAW_IOU
    report(f"{name}: mean IoU of {len(is_bad)} jaws", np.mean(scores.mean_ious), at_least=min_iou)
    report("  called the other jaw", scores.jaws_right.count(False))
    report(f"  turned by over {MAX_TURN_DEGREES} degrees", np.sum(np.array(scores.turns) > MAX_TURN_DEGREES))
    report(f"  doubted, of {is_bad.sum()} under {BAD_JAW_IOU}", np.sum(is_bad & scores.doubted))
    report("  doubted, of the others", np.sum(~is_bad & scores.doubted))


def compare_graphs(*graphs: str) -> None:
    """Trains and scores a model for each kind of graph that is named, or for every kind."""
    held_out_subjects = sorted({subject_of(path) for path in jaw_paths("train")})[::5]
    training_paths = [path for path in jaw_paths("train") if subject_of(path) not in held_out_subjects]
    scored_paths = jaw_paths("val") + [path for path in jaw_paths("train") if path not in training_paths]

    torch.set_flush_denormal(True)
    with scratch_study() as study:
        finish(study, Import(training_paths, LEAD, split=Split.TRAIN, approve=True))
        with study.reading() as db:
            cases = gather_material(db, Task.TEETH).training
        for graph in graphs or Graph:
            torch.manual_seed(0)
            # Each kind of graph has a recipe of the same name.
            preparing = TeethLearner(study, CPU).prepare(cases, recipe_name=graph, start=None, model_name=graph)
            recipe, info = run_to_end(preparing)
            started = time.process_time()
            list(train(recipe, Budget(minutes=600, steps=TRAINING_STEPS), 0, study.folder.parent / graph, CPU))
            report(f"{graph}: processor seconds a step", (time.process_time() - started) / TRAINING_STEPS)

            scores = score(TeethModel(info, recipe.network, CPU), scored_paths)
            report(f"{graph}: mean IoU on {len(scored_paths)} jaws", np.mean(scores.mean_ious))
            report(f"{graph}: its standard error", np.std(scores.mean_ious) / len(scored_paths) ** 0.5)
            report(f"{graph}: teeth right", np.mean(scores.teeth_right))


if __name__ == "__main__":
    if sys.argv[1:2] == ["graphs"]:
        compare_graphs(*sys.argv[2:])
    else:
        score_model(*sys.argv[1:])
