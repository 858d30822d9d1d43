"""Training examples for the tasks cast and sketch: renders of approved scans, and real pictures paired with them."""

import hashlib
from collections.abc import Callable, Collection, Generator, Sequence
from pathlib import Path

import numpy as np
from torch import nn

from meibodesk.arrays import Array
from meibodesk.errors import MeiboDeskError
from meibodesk.files import replacing
from meibodesk.formats.model_files import ModelInfo
from meibodesk.jaws.examples.training_views import simplified
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.templates import JawTemplate, Templates
from meibodesk.models.cast.network import CastNetwork
from meibodesk.models.sketch.network import SketchNetwork
from meibodesk.progress import Event, Progress
from meibodesk.study.cases import Case
from meibodesk.study.cast_pictures import CastPicture
from meibodesk.workflows.training.learner import Inputs
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.tasks.common.reconstruction_description import MIN_TEETH
from meibodesk.workflows.training.tasks.common.reconstruction_learner import ReconstructionLearner, any_mesh, full_jaw

MAX_JAWS_AVERAGED = 60  # of each kind
MAX_RENDERED_FACES = 50_000  # a view is too coarse to show more
PICTURE_KEY_LENGTH = 16  # hexadecimal digits of a hash, in the name of a real picture's example

# Makes one example from a mesh, given whether that is an upper jaw: an array of many random views of it.
RenderViews = Callable[[ScanWithPlaces, bool, np.random.Generator], Array]


def jaw_examples(
    learner: ReconstructionLearner,
    cases: Sequence[ApprovedCase],
    render_views: RenderViews,
    jaws: Collection[Jaw] = tuple(Jaw),
) -> Generator[Event, None, list[Path]]:
    """Returns the files of examples for those cases that are one of the `jaws`, and makes those that are not cached.

    A real picture is an example of its own, so it counts as much as all the renders of its jaw.
    """

    def store(case: Case, truth: Labelling, stem: Path) -> list[Path]:
        if truth.jaw not in jaws:
            return []
        renders_path = stem.with_suffix(".views.npy")
        pictures = {
            stem.with_suffix(f".view-{_key(picture)}.npy"): picture for picture in learner.paired_pictures(case)
        }
        paths = [renders_path, *pictures]
        missing = [path for path in paths if not path.exists()]
        jaw = full_jaw(learner.original(case), truth) if missing else None
        if jaw is None:
            return paths
        jaw = simplified(jaw, MAX_RENDERED_FACES)
        is_upper = truth.jaw is Jaw.UPPER
        for path in missing:
            if path == renders_path:
                _save(path, render_views(jaw, is_upper, np.random.default_rng(case.id)))
            else:
                _save(path, learner.paired_example(jaw, is_upper, pictures[path]))
        return paths

    examples = yield from _collect(learner, cases, store)
    if not examples:
        kinds = " or ".join(jaws)
        raise MeiboDeskError(f"No approved scan is the mesh of a jaw ({kinds}) with {MIN_TEETH} teeth or more.")
    return examples


def mesh_examples(
    learner: ReconstructionLearner, cases: Sequence[ApprovedCase], render_views: RenderViews
) -> Generator[Event, None, list[Path]]:
    """Returns the files of examples for meshes of any shape, and makes those that are not cached."""

    def store(case: Case, truth: Labelling, stem: Path) -> list[Path]:
        path = stem.with_suffix(".drawings.npy")
        if not path.exists():
            mesh = any_mesh(learner.original(case), truth)
            if mesh is not None:
                _save(path, render_views(mesh, False, np.random.default_rng(case.id)))
        return [path]

    examples = yield from _collect(learner, cases, store)
    if not examples:
        raise MeiboDeskError("None of the approved scans is a mesh.")
    return examples


def prepare_tooth_by_tooth(
    learner: ReconstructionLearner,
    inputs: Inputs,
    network: CastNetwork | SketchNetwork,
    widths: dict[str, tuple[int, ...]],
    render_views: RenderViews,
) -> Generator[Event, None, tuple[list[Path], ModelInfo]]:
    """Gives a new network the lab's own usual jaws. Returns the examples for it, and what to save it with."""
    examples = yield from jaw_examples(learner, inputs.cases, render_views)
    templates = yield from _jaw_templates(learner, inputs.cases)
    network.templates.put(templates)
    return examples, ModelInfo(task=learner.task, name=inputs.model_name, widths=widths, tooth_by_tooth=True)


def _jaw_templates(learner: ReconstructionLearner, cases: Sequence[ApprovedCase]) -> Generator[Event, None, Templates]:
    """Returns the templates of the jaws among the cases, which a network keeps beside its weights."""
    meshes: dict[Jaw, list[ScanWithPlaces]] = {jaw: [] for jaw in Jaw}
    for done, approved in enumerate(cases):
        yield Progress("Averaging the jaws", done, len(cases))
        case, truth = learner.load(approved)
        # A reconstruction is itself made of the usual jaw.
        if truth.jaw is None or len(meshes[truth.jaw]) >= MAX_JAWS_AVERAGED or learner.is_reconstruction(case):
            continue
        mesh = full_jaw(learner.original(case), truth)
        if mesh is not None:
            meshes[truth.jaw].append(simplified(mesh))
    if not any(meshes.values()):
        raise MeiboDeskError("This recipe needs true scans, and every jaw to learn from is a reconstruction.")
    return Templates([JawTemplate.of(jaw, examples) for jaw, examples in meshes.items() if examples])


def take_weights(network: nn.Module, start: nn.Module) -> None:
    """Gives a new network the weights of every layer that the starting one has, but none of its usual jaws."""
    weights = {name: value for name, value in start.state_dict().items() if not name.startswith(("usual", "templates"))}
    network.load_state_dict(weights, strict=False)


def known_jaws(templates: Templates | None) -> list[Jaw]:
    """Returns the jaws that a model can be adapted to."""
    return templates.jaws if templates else [Jaw.UPPER]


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
