"""Places along the arch, and the front view's place in a picture."""

import numpy as np

from meibodesk.jaws.reconstruction.depth_views import ViewPlacement, mirrored_places, places_of
from tests.support.synthetic_jaws import jaw_picture


def test_places_run_along_the_arch_and_swap_in_a_mirror():
    places = places_of(np.array([0, 18, 17, 11, 51, 21, 27, 36, 48, 255]))
    assert places.tolist() == [0, 0, 1, 7, 7, 8, 14, 2, 0, 0]
    assert mirrored_places(places).tolist() == [0, 0, 14, 8, 8, 7, 1, 13, 0, 0]


def test_a_frame_pastes_back_what_it_cut():
    outline = jaw_picture() > 40
    frame = ViewPlacement.of(outline)
    pasted = frame.paste(frame.cut(outline.astype(np.float32)), outline.shape) > 0.5
    assert (pasted & outline).sum() / (pasted | outline).sum() > 0.98
