"""The recipes, figures and words of the task teeth."""

from meibodesk.formats.model_files import Design, Graph
from meibodesk.layers import Layer
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.description import Figure, Lazy, Needs, Option, RecipeDescription, TaskDescription
from meibodesk.workflows.training.scores import column_mean, pooled_share

# A network on points has no kernels to keep orthogonal or to draw from a ring.
POINT_NETWORK_OPTIONS = frozenset({Option.EIGHT_BIT})


def _afresh(name: str, title: str, design: Design, graph: Graph) -> RecipeDescription:
    builder = Lazy(f"{__package__}.builders:from_scratch", design=design, graph=graph)
    return RecipeDescription(name, title, builder, options=POINT_NETWORK_OPTIONS)


DESCRIPTION = TaskDescription(
    title="Teeth",
    kind=Kind.SCAN,
    layers=(Layer.TEETH,),
    learner=Lazy(f"{__package__}.learner:TeethLearner"),
    recipes=(
        RecipeDescription(
            name="adapt",
            title="Adapt the starting model",
            builder=Lazy(f"{__package__}.builders:adapt", slowly=True),
            options=POINT_NETWORK_OPTIONS,
            adapts=True,
        ),
        RecipeDescription(
            name="continue",
            title="Train the starting model further",
            chosen_with=Needs(cases=100, minutes=60),
            builder=Lazy(f"{__package__}.builders:adapt", slowly=False),
            options=POINT_NETWORK_OPTIONS,
            adapts=True,
        ),
        *(_afresh(graph.value, f"Start afresh, with the {graph} graph", Design.OWN, graph) for graph in Graph),
        _afresh("lattice", "The dissertation's lattice network", Design.LATTICE, Graph.FIXED),
        _afresh("lattice-deformable", "The lattice network, with transformers", Design.LATTICE, Graph.DEFORMABLE),
        _afresh("voxel", "The dissertation's voxel detector", Design.VOXEL, Graph.FIXED),
        _afresh("voxel-deformable", "The voxel detector, with transformers", Design.VOXEL, Graph.DEFORMABLE),
        RecipeDescription(
            name="pointhop",
            title="PointHop++",
            builder=Lazy(f"{__package__}.builders:point_hop", jointly=False),
            timed=False,
        ),
        RecipeDescription(
            name="pointhop-joint",
            title="The first PointHop",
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
