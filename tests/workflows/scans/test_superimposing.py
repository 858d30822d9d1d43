"""Two scans of a jaw whose teeth have moved by known amounts."""

from datetime import date

import numpy as np
import pytest

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.json_files import read_json
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.comparing.regions import Region
from meibodesk.jaws.edits import labels as edits
from meibodesk.jaws.scan import Scan
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import CompareScans
from meibodesk.workflows.scans.fits import Comparison
from meibodesk.workflows.scans.superimposing import compare_scans
from tests.support.lab import CLINICIAN, LEAD, finish
from tests.support.scan_variations import on_a_base, random_pose, scanned_again, with_teeth_moved
from tests.support.synthetic_jaws import add_scan, made_jaw, save_scan, scan_editor


def real_jaw(data, name="024_U"):
    path = data / f"jaws/val/{name}.ply"
    contents = read_scan(path)
    return contents.scan, read_labels(path, contents).labels(len(contents.scan.vertices))


def add_pair(study, folder, earlier, later):
    """Imports two scans, each with its labels, as cases 1 and 2. The later one is scanned afresh, in another pose."""
    scan, labels = scanned_again(*later, seed=0)
    paths = [save_scan(folder / "a.ply", *earlier), save_scan(folder / "b.ply", scan.moved(random_pose(4)), labels)]
    finish(study, Import(paths, LEAD))


def compared(study, request):
    return read_json(finish(study, request).path, Comparison)


@pytest.mark.parametrize("region", [Region.PALATE, Region.GUM])
def test_a_right_fit_is_good_and_measures_each_tooth_when_all_have_moved(study, data, tmp_path, region):
    scan, labels = real_jaw(data)
    moved, motions = with_teeth_moved(scan, labels, seed=1, millimetres=2, degrees=8)
    add_pair(study, tmp_path, (scan, labels), (moved, labels))
    comparison = compared(study, CompareScans(2, 1, region=region))
    assert not comparison.fitted.poor
    assert [each.distance_mm for each in comparison.movements] == pytest.approx([2] * len(motions), abs=0.2)
    assert [each.turn_degrees for each in comparison.movements] == pytest.approx([8] * len(motions), abs=1)
    assert not compared(study, CompareScans(2, 1)).fitted.poor


@pytest.mark.parametrize("opened", [1, 2])
def test_movements_run_from_the_earlier_visit_to_the_later_in_a_clinicians_directions(study, data, tmp_path, opened):
    scan, labels = real_jaw(data)
    # An upper jaw's right is -z. 16 and 26 go outward, 15 and 25 forward, and 11 toward the other jaw.
    shifts = {16: [0, 0, -1], 26: [0, 0, 1], 15: [1, 0, 0], 25: [1, 0, 0], 11: [0, 1, 0]}
    vertices = scan.vertices + sum(np.outer(labels == number, shift) for number, shift in shifts.items())
    add_pair(study, tmp_path, (scan, labels), (Scan(vertices.astype(np.float32), scan.faces), labels))
    for case_id in (1, 2):
        scan_editor(study, LEAD, case_id).set_details(visit_day=date(2020 + case_id, 1, 1))

    comparison = compared(study, CompareScans(opened, 3 - opened, region=Region.TEETH, teeth=(17, 13, 23, 27)))
    assert (comparison.earlier, comparison.later) == ("a", "b")
    by_tooth = {movement.tooth: movement for movement in comparison.movements}
    along = [by_tooth[16].outward_mm, by_tooth[26].outward_mm, by_tooth[15].mesial_mm, by_tooth[25].mesial_mm]
    assert [*along, by_tooth[11].extrusion_mm] == pytest.approx([1] * 5, abs=0.15)
    assert by_tooth[22].distance_mm < 0.1


def test_a_strangers_jaw_is_a_poor_fit_with_no_movements(study, data, tmp_path):
    stranger = next(path.stem for path in sorted(data.glob("jaws/val/*_U.ply")) if path.stem != "024_U")
    add_pair(study, tmp_path, real_jaw(data), real_jaw(data, stranger))
    for region in (Region.WHOLE, Region.PALATE):
        comparison = compared(study, CompareScans(2, 1, region=region))
        assert comparison.fitted.poor
        assert comparison.movements == []


@pytest.mark.parametrize("region", [Region.PALATE, Region.GUM])
def test_the_base_of_a_cast_is_not_superimposed_on(study, data, tmp_path, region):
    scan, labels = real_jaw(data)
    casts = [on_a_base(scan, labels, depth)[0] for depth in (10, 12)]
    add_pair(study, tmp_path, *((cast, np.pad(labels, (0, len(cast.vertices) - len(labels)))) for cast in casts))
    assert max(each.distance_mm for each in compared(study, CompareScans(2, 1, region=region)).movements) < 0.2


def test_a_tooth_with_another_number_has_not_moved_and_a_clinician_gets_the_approved_numbers(study, data, tmp_path):
    add_pair(study, tmp_path, real_jaw(data), real_jaw(data))
    editor = scan_editor(study, LEAD, 2)
    editor.approve()
    editor.apply("Shift", edits.shift(editor.annotation, 11, 1))
    distances = [each.distance_mm for each in compared(study, CompareScans(2, 1)).movements]
    assert distances.count(None) == 7
    assert max(filter(None, distances)) < 0.2

    *_, produced = compare_scans(study, CompareScans(2, 1), CLINICIAN)
    assert max(each.distance_mm for each in read_json(produced.path, Comparison).movements) < 0.2


def test_a_scan_with_no_palate_is_not_superimposed_on_it(study):
    case_ids = [add_scan(study), add_scan(study, "later.ply", made_jaw(seed=1)[0])]
    with pytest.raises(MeiboDeskError, match=r"jaw\.ply shows too little of the palate"):
        finish(study, CompareScans(*case_ids, region=Region.PALATE))
