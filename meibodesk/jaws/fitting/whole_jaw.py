"""Reconstructing with a model that does not go tooth by tooth: one of MeiboDesk 0.1's, or one for other shapes."""

import numpy as np

from meibodesk.arrays import Mask
from meibodesk.jaws.fitting.result import Presence, Reconstruction, Tooth
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.depth_views import numbers_of
from meibodesk.jaws.reconstruction.fusing import left_by_trimming
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.readout import Readout
from meibodesk.jaws.reconstruction.usual_jaw import UsualJaw
from meibodesk.jaws.reconstruction.visibility import FittedCamera, hidden_along, within_from_above
from meibodesk.jaws.scan import Scan

PHOTO_TRUST = 0.3
SKETCH_TRUST = 0.05  # it is low, so the jaw stays near its usual shape
LENGTHENING_EXPONENT = 0.8  # 1 would lengthen a short arch all the way to the usual proportions


def whole_shape(usual: UsualJaw | None, readout: Readout) -> Reconstruction:
    """Bends the usual upper jaw to a readout, with all its teeth. With no usual jaw, the result is the bare cloud."""
    cloud = readout.cloud
    if usual is None:
        labels = np.zeros(len(cloud.vertices), np.uint8)
        return Reconstruction(cloud, labels, hidden_along(readout.axes, cloud), readout.assumed_mm_per_unit, None, [])

    if readout.is_sketch:
        bent = usual.spread_over(usual.bent_to(cloud, trust=SKETCH_TRUST), cloud)
        mesh = ScanWithPlaces(bent, usual.places)
        inferred = hidden_along(readout.axes, bent)
    else:
        mesh, inferred = _bent_to_photo(usual, readout)
    numbers = numbers_of(Jaw.UPPER)
    teeth = [Tooth(int(number), Presence.ASSUMED) for number in numbers[1:]]
    return Reconstruction(mesh.scan, numbers[mesh.places], inferred, readout.assumed_mm_per_unit, Jaw.UPPER, teeth)


def _bent_to_photo(usual: UsualJaw, readout: Readout) -> tuple[ScanWithPlaces, Mask]:
    """Returns the jaw, with its gum cut off where either view shows none, and which of its vertices are hidden."""
    assert readout.teeth is not None
    assert readout.from_above is not None
    places = readout.teeth.places
    is_recognised = readout.reliable[::2, ::2] & readout.teeth.is_sure & np.isin(places, usual.places)
    teeth = ScanWithPlaces(Scan(readout.points[::2, ::2][is_recognised]), places[is_recognised])
    bent = usual.bent_to(readout.cloud, teeth if is_recognised.any() else None, PHOTO_TRUST)
    whole = usual.spread_over(bent, readout.cloud)

    camera = FittedCamera.of(readout.points, readout.reliable)
    is_in_view = camera.within(readout.on_jaw, whole.vertices) & within_from_above(readout.from_above, whole.vertices)
    mesh = ScanWithPlaces(whole, usual.places).part(left_by_trimming(whole, kept=is_in_view | (usual.places > 0)))
    # From a low camera an arch looks short, and the network makes too little of that.
    lengthening = max(usual.shortfall(whole), 1) ** LENGTHENING_EXPONENT
    inferred = camera.hidden(mesh.scan, camera.depth_map(mesh.scan))
    return mesh.with_vertices(mesh.scan.vertices * [lengthening, 1, 1]), inferred
