"""What looks wrong with a scan's labels. A person is shown it before they submit or approve, and may overrule it."""

from statistics import median

from meibodesk.concerns import Concern
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import jaw_of

# A lower incisor has about a third of the usual tooth's vertices.
MIN_SHARE_OF_USUAL_TOOTH = 0.1


def check_jaw(labelling: Labelling) -> list[Concern]:
    """Returns what looks wrong, in the order of the teeth along the arch."""
    if not labelling.teeth:
        return [Concern("No tooth is labelled.")]
    sizes = {tooth: len(labelling.vertices_of(tooth)) for tooth in labelling.teeth}
    usual_size = median(sizes.values())
    concerns = []
    for tooth, size in sizes.items():
        if labelling.jaw and jaw_of(tooth) is not labelling.jaw:
            concerns.append(Concern(f"Tooth {tooth} is not a tooth of the {labelling.jaw} jaw.", tooth=tooth))
        elif size < MIN_SHARE_OF_USUAL_TOOTH * usual_size:
            concerns.append(Concern(f"Tooth {tooth} is tiny, and may be a fragment.", tooth=tooth))
    return concerns
