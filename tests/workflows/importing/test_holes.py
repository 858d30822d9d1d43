"""Outlines that are holes in others."""

import pytest
import shapely

from tests.support.foreign_files import save_labelme, save_roi_set
from tests.support.lab import EYELID, STRIPS
from tests.support.outlined_lids import drawn, lid, outlines, same

HOLE = shapely.box(100, 50, 120, 60)


@pytest.mark.parametrize(("z_order", "area_cut"), [(1, 200), (-1, 0)])
def test_cvats_background_cuts_what_is_under_it(cli, study, tmp_path, z_order, area_cut):
    (lid(tmp_path / "in").parent / "annotations.xml").write_text(
        '<annotations><image name="lid.png">'
        f'<polygon label="background" points="100,50;120,50;120,60;100,60" z_order="{z_order}"/>'
        '<box label="eyelid" xtl="20" ytl="20" xbr="380" ybr="220" z_order="0"/></image></annotations>'
    )
    _, _, messages = cli("import", study.folder, tmp_path / "in")
    assert drawn(study)["lid"].eyelid.area == EYELID.area - area_cut
    assert ("'background' is cut out of 'eyelid'" if area_cut else "not used: 'background'") in messages[0]


def test_labelmes_background_spares_later_shapes_and_a_backdrop_cuts_nothing(cli, study, tmp_path):
    across_gland = shapely.box(60, 50, 100, 60)
    backdrop = shapely.box(0, 0, 400, 240)
    shapes = [("eyelid", EYELID), ("_background_", across_gland), ("gland", STRIPS[0]), ("_background_", backdrop)]
    save_labelme(tmp_path / "lid.json", [*shapes, ("not a gland", STRIPS[1])])
    cli("import", study.folder, lid(tmp_path))
    assert drawn(study)["lid"].eyelid.equals(EYELID - across_gland)
    assert outlines(drawn(study)["lid"]) == same(STRIPS[:1])


@pytest.mark.parametrize(("name", "area_cut"), [("background", 0), ("hole", 200)])
def test_fijis_roi_for_measuring_the_background_is_no_hole(cli, study, tmp_path, name, area_cut):
    save_roi_set(tmp_path / "lid.zip", {"eyelid": EYELID, name: HOLE})
    cli("import", study.folder, lid(tmp_path))
    assert drawn(study)["lid"].eyelid.area == EYELID.area - area_cut


def test_a_hole_that_names_its_layer_cuts_no_other(cli, study, tmp_path):
    atrophy = shapely.box(90, 40, 130, 70)
    save_labelme(tmp_path / "lid.json", [("eyelid", EYELID), ("atrophy", atrophy), ("hole in atrophy", HOLE)])
    cli("import", study.folder, lid(tmp_path))
    assert drawn(study)["lid"].eyelid.equals(EYELID)
    assert drawn(study)["lid"].outline("atrophy").equals(atrophy - HOLE)
