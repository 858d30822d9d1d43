"""The pictures of the four grades that the patient's own lids are set beside."""

from functools import cache

from meibodesk.formats.charts import Scene
from meibodesk.formats.pictures.printed import png_pixels
from meibodesk.lids.synthetic.generated import GeneratedLid, generate_lid
from meibodesk.lids.terms import Lid
from meibodesk.study.letterhead import Letterhead

SEED = 9101
# The loss with which the lid is generated for each grade. A test holds that its atrophy has that grade.
LOSS_BY_GRADE = {0: 0.0, 1: 0.22, 2: 0.52, 3: 0.85}


@cache
def generated_example(grade: int) -> GeneratedLid:
    return generate_lid(SEED, Lid.UPPER, LOSS_BY_GRADE[grade])


def example_scene(letterhead: Letterhead, grade: int) -> Scene:
    """Returns the clinic's own picture of a grade, or else a generated one."""
    if own := letterhead.grade_pictures.get(grade):
        pixels = png_pixels(own)
        return Scene(pixels, (), (0, 0, pixels.shape[1], pixels.shape[0]))
    lid = generated_example(grade)
    return Scene(lid.pixels, (), lid.annotation.eyelid.bounds)
