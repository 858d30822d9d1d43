"""Averaging jaws, and bending the average to another."""

from meibodesk.jaws.comparing.distances import surface_errors
from meibodesk.jaws.reconstruction.depth_views import places_of
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.usual_jaw import UsualJaw
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan
from tests.support.synthetic_jaws import lifelike_jaw


def test_averaging_keeps_teeth_sharp_and_the_average_bends_to_another_jaw():
    jaws = [lifelike_jaw(seed) for seed in (1, 2)]
    usual = UsualJaw.of([ScanWithPlaces(scan, places_of(labels)) for scan, labels in jaws])
    another, _ = lifelike_jaw(3)
    cloud = Scan(samples_of(another, spacing=0.5).points)
    assert surface_errors(usual.mesh, another).chamfer > 0.5
    assert surface_errors(usual.bent_to(cloud), another).chamfer < 0.33
