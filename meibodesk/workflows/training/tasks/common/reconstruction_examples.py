"""Training examples for the tasks cast and sketch: renders of approved scans, and real pictures paired with them."""

import hashlib
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array
from meibodesk.errors import MeiboDeskError
from meibodesk.files import replacing
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.reconstruction.training_views import simplified
from meibodesk.jaws.reconstruction.usual_jaw import ScanWithPlaces, UsualJaw
from meibodesk.progress import Event, Progress
from meibodesk.study.cases import Case
from meibodesk.study.cast_pictures import CastPicture
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.tasks.common.reconstruction_description import MIN_TEETH
from meibodesk.workflows.training.tasks.common.reconstruction_learner import ReconstructionLearner, any_mesh, upper_jaw

MAX_JAWS_AVERAGED = 60
PICTURE_KEY_LENGTH = 16  # hexadecimal digits of a hash, in the name of a real picture's example

# Makes one example from a mesh: an array of many random views of it.
RenderViews = Callable[[ScanWithPlaces, np.random.Generator], Array]


def jaw_examples(
    learner: ReconstructionLearner, cases: Sequence[ApprovedCase], render_views: RenderViews
) -> Generator[Event, None, list[Path]]:
    """Returns the files of examples for the upper jaws among the cases, and makes those that are not cached.

    A real picture is an example of its own, so it counts as much as all the renders of its jaw.
    """

    def store(case: Case, truth: Labelling, stem: Path) -> list[Path]:
        renders_path = stem.with_suffix(".jaw.npy")
        pictures = {stem.with_suffix(f".{_key(picture)}.npy"): picture for picture in learner.paired_pictures(case)}
        paths = [renders_path, *pictures]
        missing = [path for path in paths if not path.exists()]
        jaw = upper_jaw(learner.original(case), truth) if missing else None
        if jaw is None:
            return paths
        for path in missing:
            if path == renders_path:
                _save(path, render_views(jaw, np.random.default_rng(case.id)))
            else:
                _save(path, learner.paired_example(jaw, pictures[path]))
        return paths

    examples = yield from _collect(learner, cases, store)
    if not examples:
        raise MeiboDeskError(f"None of the approved scans is a mesh of an upper jaw with {MIN_TEETH} teeth or more.")
    return examples


def mesh_examples(
    learner: ReconstructionLearner, cases: Sequence[ApprovedCase], render_views: RenderViews
) -> Generator[Event, None, list[Path]]:
    """Returns the files of examples for meshes of any shape, and makes those that are not cached."""

    def store(case: Case, truth: Labelling, stem: Path) -> list[Path]:
        path = stem.with_suffix(".shape.npy")
        if not path.exists():
            mesh = any_mesh(learner.original(case), truth)
            if mesh is not None:
                _save(path, render_views(mesh, np.random.default_rng(case.id)))
        return [path]

    examples = yield from _collect(learner, cases, store)
    if not examples:
        raise MeiboDeskError("None of the approved scans is a mesh.")
    return examples


def average_jaw(learner: ReconstructionLearner, cases: Sequence[ApprovedCase]) -> Generator[Event, None, UsualJaw]:
    """Returns the average of the upper jaws among the cases, which a new network keeps beside its weights."""
    jaws: list[ScanWithPlaces] = []
    for done, approved in enumerate(cases):
        yield Progress("Averaging the jaws", done, len(cases))
        if len(jaws) >= MAX_JAWS_AVERAGED:
            continue
        case, truth = learner.load(approved)
        jaw = upper_jaw(learner.original(case), truth)
        if jaw is not None:
            jaws.append(simplified(jaw))
    return UsualJaw.of(jaws)


def _collect(
    learner: ReconstructionLearner, cases: Sequence[ApprovedCase], store: Callable[[Case, Labelling, Path], list[Path]]
) -> Generator[Event, None, list[Path]]:
    """Has `store` write each case's examples beside a path of the cache, and returns those files that then exist."""
    examples = []
    for done, approved in enumerate(cases):
        yield Progress("Rendering examples", done, len(cases))
        case, truth = learner.load(approved)
        paths = store(case, truth, learner.example_path(approved))
        examples += [path for path in paths if path.exists()]
    return examples


def _save(path: Path, example: Array) -> None:
    with replacing(path) as partial:
        np.save(partial, example)


def _key(picture: CastPicture) -> str:
    """Returns a hash that changes when the picture or its outline does."""
    return hashlib.sha256(picture.original.encode() + picture.outline.tobytes()).hexdigest()[:PICTURE_KEY_LENGTH]
