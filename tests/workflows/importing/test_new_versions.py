"""A lid that has been exported, mended in Fiji and imported again."""

import zipfile

import pytest
import shapely

from meibodesk.layers import Layer, Source
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.edits.basic import give_types
from meibodesk.lids.terms import GlandType, Lid
from meibodesk.study.assignments import BlindStart
from meibodesk.study.terms import Status
from meibodesk.workflows.importing.request import Import
from tests.support.foreign_files import save_roi_set
from tests.support.lab import (
    EYELID,
    FIRST,
    LEAD,
    SECOND,
    STRIPS,
    add_case,
    assign_blind,
    editor_of,
    failures,
    finish,
    glands_to,
    lid_of,
    rows_of,
)

FIRST_GLAND_HALVED = [shapely.box(72, 30, 88, 100), shapely.box(72, 100, 88, 200), *STRIPS[1:]]


def mended_in_fiji(folder, glands):
    named = {"eyelid": EYELID} | {f"gland {number}": gland for number, gland in enumerate(glands, start=1)}
    return save_roi_set(folder / "lid1.zip", named)


@pytest.fixture
def approved(study):
    add_case(study)
    editor_of(study, LEAD).approve()
    return study


@pytest.mark.parametrize("glands", [STRIPS[:3], FIRST_GLAND_HALVED], ids=["deleted", "split"])
def test_it_is_refused_with_advice_and_then_taken_as_a_new_version(cli, approved, tmp_path, glands):
    path = mended_in_fiji(tmp_path / "fiji", glands)
    before = editor_of(approved, LEAD)
    status, _, messages = cli("import", approved.folder, path)
    assert status != 0
    assert "--new-version" in messages[0]
    assert editor_of(approved, LEAD).annotation == before.annotation

    for _ in range(2):  # the second time changes nothing
        status, _, _ = cli("import", approved.folder, path, "--new-version")
        assert status == 0
        after = editor_of(approved, LEAD)
        assert len(after.annotation.glands) == len(glands)
        assert after.case.status is Status.IN_PROGRESS
        assert len(after.history) == len(before.history) + 1


def test_results_keep_the_approved_version_even_with_approve(cli, approved, tmp_path):
    path = mended_in_fiji(tmp_path / "fiji", STRIPS[:3])
    for _ in range(2):
        _, _, messages = cli("import", approved.folder, path, "--new-version", "--approve")
        assert "not approved" in messages[0]
    cli("export", approved.folder, "--out", tmp_path / "out")
    assert rows_of(tmp_path / "out" / "images.csv")[0]["gland_count"] == "5"


def test_a_seam_that_was_moved_is_a_change(study, tmp_path):
    add_case(study, lid_of(FIRST_GLAND_HALVED))
    editor_of(study, LEAD).approve()
    moved = [shapely.box(72, 30, 88, 150), shapely.box(72, 150, 88, 200), *STRIPS[1:]]
    finish(study, Import([mended_in_fiji(tmp_path / "fiji", moved)], LEAD, new_version=True))
    assert editor_of(study, LEAD).annotation.glands[0].outline.bounds == (72, 30, 88, 150)


def test_after_a_round_trip_atrophy_follows_the_rule_and_untouched_glands_keep_their_types(cli, study, tmp_path):
    add_case(study, lid_of(glands_to(150)))
    editor = editor_of(study, FIRST)
    editor.apply("Derive atrophy", derive_atrophy(editor.annotation, Lid.UPPER, editor.plate))
    hooked = editor.annotation.glands[-1]
    editor.apply("Type", give_types(editor.annotation, [hooked.id], frozenset({GlandType.HOOKED})))
    cli("export", study.folder, "--format", "imagej", "--out", tmp_path / "out")

    (exported,) = (tmp_path / "out").rglob("*.zip")
    mended = tmp_path / "lid1.zip"
    with zipfile.ZipFile(exported) as source, zipfile.ZipFile(mended, "w") as target:
        gland_names = [name for name in source.namelist() if "gland" in name]
        for name in source.namelist():
            if name not in gland_names[:3]:
                target.writestr(name, source.read(name))
    assert len(failures(study, Import([mended], FIRST))) == 1
    assert editor_of(study, FIRST).annotation == editor.annotation

    finish(study, Import([mended], FIRST, new_version=True))
    after = editor_of(study, FIRST).annotation
    assert after.layers[Layer.ATROPHY].origin.source is Source.RULE
    assert after.outline(Layer.ATROPHY).area > editor.annotation.outline(Layer.ATROPHY).area
    assert after.glands[-1].given_types == {GlandType.HOOKED}


@pytest.mark.parametrize(("person", "new_version"), [(FIRST, False), (FIRST, True), (LEAD, True)])
def test_a_readers_outlines_do_not_reach_the_shared_version_of_a_blind_case(study, tmp_path, person, new_version):
    add_case(study)
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    path = mended_in_fiji(tmp_path / "fiji", STRIPS[:2])
    (failure,) = failures(study, Import([path], person, new_version=new_version))
    assert "blind" in failure
    assert len(editor_of(study, LEAD).annotation.glands) == 5
