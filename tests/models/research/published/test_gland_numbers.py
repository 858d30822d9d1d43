"""ReSeg is taught each gland whole, though its examples keep no numbers."""

import numpy as np
import pytest

from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Lid
from meibodesk.models.lids.examples import LidExample, store_example
from meibodesk.models.research.published.recipe import numbers_of_glands


@pytest.mark.parametrize("lid", Lid)
def test_it_is_taught_as_many_glands_as_the_lid_has(tmp_path, lid):
    generated = generate_lid(3, lid, loss=0)
    store_example(generated.pixels, generated.annotation, generated.annotation.eyelid, tmp_path / "lid.npy")
    numbers = numbers_of_glands(LidExample(tmp_path / "lid.npy", lid).planes(), Size(256, 256))
    assert np.unique(numbers).tolist() == list(range(1 + len(generated.annotation.glands)))
