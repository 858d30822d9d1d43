"""The recipes, figures and words of the task teeth."""

from meibodesk.formats.model_files import Design, Graph
from meibodesk.layers import Layer
from meibodesk.lazy import Lazy
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.description import Figure, Needs, Option, RecipeDescription, TaskDescription
from meibodesk.workflows.training.scores import column_mean, pooled_share

# A network on points has no kernels to keep orthogonal or to draw from a ring.
POINT_NETWORK_OPTIONS = frozenset({Option.EIGHT_BIT})


def _afresh(name: str, title: str, design: Design, graph: Graph, measured: str) -> RecipeDescription:
    """Returns a recipe that is there for research. `measured` is its figure, in a sentence."""
    builder = Lazy(f"{__package__}.builders:from_scratch", design=design, graph=graph)
    note = f"For comparing networks, with 100 jaws or more. {measured}"
    return RecipeDescription(name, title, builder, options=POINT_NETWORK_OPTIONS, note=note)


def _with_graph(graph: Graph, iou: float) -> RecipeDescription:
    measured = f"After 1,200 steps its IoU was {iou}; the four graphs differ by no more than chance."
    return _afresh(graph.value, f"Start afresh, with the {graph} graph", Design.OWN, graph, measured)


def _published(design: Design, title: str, graph: Graph, iou: float) -> RecipeDescription:
    measured = f"After 1,500 steps its IoU was {iou}."
    if graph is Graph.FIXED:
        return _afresh(design.value, f"The dissertation's {title}", design, graph, measured)
    measured += " The transformers made no clear difference."
    return _afresh(f"{design}-{graph}", f"The {title}, with transformers", design, graph, measured)


DESCRIPTION = TaskDescription(
    title="Teeth",
    kind=Kind.SCAN,
    layers=(Layer.TEETH,),
    learner=Lazy(f"{__package__}.learner:TeethLearner"),
    recipes=(
        RecipeDescription(
            name="adapt",
            title="Adapt the starting model",
            note=(
                "It learns slowly, so that a few jaws do not undo what it knows. Expect a gain only where the current "
                "model makes the same mistake on many of your scans."
            ),
            builder=Lazy(f"{__package__}.builders:adapt", slowly=True),
            options=POINT_NETWORK_OPTIONS,
            adapts=True,
        ),
        RecipeDescription(
            name="continue",
            title="Train the starting model further",
            note=(
                "It learns at nearly full speed, which takes 100 jaws. The shipped model was made so, and has an IoU "
                "of 0.89."
            ),
            chosen_with=Needs(cases=100, minutes=60),
            builder=Lazy(f"{__package__}.builders:adapt", slowly=False),
            options=POINT_NETWORK_OPTIONS,
            adapts=True,
        ),
        _with_graph(Graph.FIXED, iou=0.89),
        _with_graph(Graph.AFFINE, iou=0.89),
        _with_graph(Graph.PROJECTIVE, iou=0.89),
        _with_graph(Graph.DEFORMABLE, iou=0.88),
        _published(Design.LATTICE, "lattice network", Graph.FIXED, iou=0.87),
        _published(Design.LATTICE, "lattice network", Graph.DEFORMABLE, iou=0.85),
        _published(Design.VOXEL, "voxel detector", Graph.FIXED, iou=0.82),
        _published(Design.VOXEL, "voxel detector", Graph.DEFORMABLE, iou=0.83),
        RecipeDescription(
            name="pointhop",
            title="PointHop++",
            note="For comparison with the paper. It needs no gradients, and reached an IoU of 0.78.",
            builder=Lazy(f"{__package__}.builders:point_hop", jointly=False),
            timed=False,
        ),
        RecipeDescription(
            name="pointhop-joint",
            title="The first PointHop",
            note="For comparison with PointHop++. Its IoU was the same, 0.78.",
            builder=Lazy(f"{__package__}.builders:point_hop", jointly=True),
            timed=False,
        ),
    ),
    figures=(
        Figure("mean_iou", "Overlap, teeth and gum (IoU)", column_mean("mean_iou"), margin=0.003, floor=0.4),
        Figure("teeth_right", "Teeth rightly numbered", pooled_share("matched", "true_teeth"), margin=0.02),
        Figure("gum_iou", "Gum overlap (IoU)", column_mean("gum_iou"), margin=0.01),
        Figure("jaw_right", "Upper told from lower", column_mean("jaw_right"), margin=0.05),
    ),
    ranked_by="mean_iou",
    ranked_by_title="Overlap (IoU)",
    shipped_data="144 scans from two public sets, 3D-IOSSeg and MeshSegNet's",
    follow_up=Lazy("meibodesk.workflows.training.tasks.common.redrawing:offer_to_redraw", kind=Kind.SCAN),
)
