"""What looks wrong with a scan's labels. A person is shown it before they submit or approve, and may overrule it."""

from statistics import median

import numpy as np

from meibodesk.arrays import lengths
from meibodesk.concerns import Concern
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.measurements import JawMeasures
from meibodesk.jaws.numbering import jaw_of, place_of

# A lower incisor has about a third of the usual tooth's vertices.
MIN_SHARE_OF_USUAL_TOOTH = 0.1
SHARPEST_TURN_COSINE = -0.5  # 120 degrees, which leaves room for a crowded tooth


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


def teeth_out_of_order(measures: JawMeasures) -> list[int]:
    """Returns the teeth at which a line through the crowns, in the order of their numbers, doubles back."""
    teeth = sorted(measures.teeth, key=lambda tooth: place_of(tooth.number))
    numbers = []
    for before, tooth, after in zip(teeth, teeth[1:], teeth[2:], strict=False):
        places = [place_of(each.number) for each in (before, tooth, after)]
        if np.diff(places).tolist() != [1, 1]:  # across a wide gap, the arch itself turns
            continue
        coming = tooth.middle - before.middle
        going = after.middle - tooth.middle
        if coming @ going < SHARPEST_TURN_COSINE * lengths(coming) * lengths(going):
            numbers.append(tooth.number)
    return numbers
