"""Training examples for the tasks cast and sketch: renders of approved scans, and real pictures paired with them."""

import hashlib
from collections.abc import Callable, Collection, Generator, Sequence
from pathlib import Path
from typing import TypeVar

from meibodesk.arrays import write_array
from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import ModelInfo
from meibodesk.jaws.examples.renders import Render, RenderViews
from meibodesk.jaws.examples.training_views import simplified
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.templates import JawTemplate, Templates
from meibodesk.models.cast.network import CastNetwork
from meibodesk.models.core.processes import run_on_all_cores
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

Network = TypeVar("Network", CastNetwork, SketchNetwork)


def jaw_examples(
    learner: ReconstructionLearner,
    cases: Sequence[ApprovedCase],
    render_views: RenderViews,
    jaws: Collection[Jaw] = tuple(Jaw),
) -> Generator[Event, None, list[Path]]:
    """Returns the files of examples for those cases that are one of the `jaws`, and makes those that are not cached.

    A real picture is an example of its own, so it counts as much as all the renders of its jaw.
    """

    renders: list[Render] = []

    def plan(case: Case, truth: Labelling, stem: Path) -> list[Path]:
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
                renders.append(Render(render_views, jaw, is_upper, seed=case.id, path=path))
            else:
                write_array(path, learner.paired_example(jaw, is_upper, pictures[path]))
        return paths

    examples = yield from _collect(learner, cases, plan, renders)
    if not examples:
        kinds = " or ".join(jaws)
        raise MeiboDeskError(f"No approved scan is the mesh of a jaw ({kinds}) with {MIN_TEETH} teeth or more.")
    return examples


def mesh_examples(
    learner: ReconstructionLearner, cases: Sequence[ApprovedCase], render_views: RenderViews
) -> Generator[Event, None, list[Path]]:
    """Returns the files of examples for meshes of any shape, and makes those that are not cached."""

    renders: list[Render] = []

    def plan(case: Case, truth: Labelling, stem: Path) -> list[Path]:
        path = stem.with_suffix(".drawings.npy")
        if not path.exists():
            mesh = any_mesh(learner.original(case), truth)
            if mesh is not None:
                renders.append(Render(render_views, mesh, is_upper=False, seed=case.id, path=path))
        return [path]

    examples = yield from _collect(learner, cases, plan, renders)
    if not examples:
        raise MeiboDeskError("None of the approved scans is a mesh.")
    return examples


def prepare_tooth_by_tooth(
    learner: ReconstructionLearner,
    inputs: Inputs,
    network_class: type[Network],
    widths: dict[str, tuple[int, ...]],
    render_views: RenderViews,
    start: Network | None,
) -> Generator[Event, None, tuple[Network, list[Path], ModelInfo]]:
    """Returns a network that goes tooth by tooth, the examples for it, and what to save it with.

    It has the weights of every layer that `start` has. It knows only the kinds of jaw that the cases have.
    """
    network = network_class(**widths, tooth_by_tooth=True)
    if start is not None:
        weights = {name: value for name, value in start.state_dict().items() if not name.startswith("usual.")}
        network.load_state_dict(weights, strict=False)
    examples = yield from jaw_examples(learner, inputs.cases, render_views)
    templates = yield from _jaw_templates(learner, inputs.cases, network.templates.value or Templates([]))
    network.templates.put(templates)
    return network, examples, ModelInfo(task=learner.task, name=inputs.model_name, widths=widths, tooth_by_tooth=True)


def _jaw_templates(
    learner: ReconstructionLearner, cases: Sequence[ApprovedCase], known: Templates
) -> Generator[Event, None, Templates]:
    """Returns a template for each kind of jaw among the cases. Those that are not `known` are averaged anew."""
    templates = {}
    meshes: dict[Jaw, list[ScanWithPlaces]] = {jaw: [] for jaw in Jaw}
    for done, approved in enumerate(cases):
        yield Progress("Averaging the jaws", done, len(cases))
        case, truth = learner.load(approved)
        # A reconstruction is itself made of the usual jaw.
        if truth.jaw is None or len(meshes[truth.jaw]) >= MAX_JAWS_AVERAGED or learner.is_reconstruction(case):
            continue
        if truth.jaw in known.jaws:
            templates[truth.jaw] = known.of(truth.jaw)
        elif (mesh := full_jaw(learner.original(case), truth)) is not None:
            meshes[truth.jaw].append(simplified(mesh))
    templates |= {jaw: JawTemplate.of(jaw, examples) for jaw, examples in meshes.items() if examples}
    if not templates:
        raise MeiboDeskError("This recipe needs true scans, and every jaw to learn from is a reconstruction.")
    return Templates([templates[jaw] for jaw in Jaw if jaw in templates])


def known_jaws(templates: Templates | None) -> list[Jaw]:
    """Returns the jaws that a model can be adapted to."""
    return templates.jaws if templates else [Jaw.UPPER]


def _collect(
    learner: ReconstructionLearner,
    cases: Sequence[ApprovedCase],
    plan: Callable[[Case, Labelling, Path], list[Path]],
    renders: list[Render],
) -> Generator[Event, None, list[Path]]:
    """Makes the cases' examples, and returns those files that then exist.

    `plan` names a case's files, beside a path of the cache, and adds to `renders` any that are yet to be rendered.
    """
    paths = []
    for done, approved in enumerate(cases):
        yield Progress("Reading the scans", done, len(cases))
        case, truth = learner.load(approved)
        paths += plan(case, truth, learner.example_path(approved))
    for done, _ in enumerate(run_on_all_cores(renders), start=1):
        yield Progress("Rendering examples", done, len(renders))
    return [path for path in paths if path.exists()]


def _key(picture: CastPicture) -> str:
    """Returns a hash that changes when the picture or its outline does."""
    return hashlib.sha256(picture.original.encode() + picture.outline.tobytes()).hexdigest()[:PICTURE_KEY_LENGTH]
