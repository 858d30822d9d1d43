"""A study's setting for atrophy, deriving afresh, and what the tables say of atrophy, grades, thirds and types."""

import shutil
from dataclasses import replace

import pytest
import shapely

from meibodesk import api
from meibodesk.formats.model_files import WEIGHTS_FILE, Task, shipped_model
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Tracing
from meibodesk.lids.atrophy.plate import Plate
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.edits.basic import delete_shapes
from meibodesk.lids.geometry.raster import rasterise
from meibodesk.lids.measuring.measurements import measure
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study import runs
from meibodesk.study.lid_settings import choose_plate
from meibodesk.workflows.cohorts.cohort import Cohort
from meibodesk.workflows.cohorts.raters import IMPORTED_RATER, Raters
from meibodesk.workflows.cohorts.records import freeze_snapshot, records_of
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import DeriveAtrophy, Train
from tests.support.lab import (
    EYELID,
    FIRST,
    LEAD,
    SIZE,
    add_case,
    editor_of,
    finish,
    glands_to,
    lid_of,
    picture_of,
    save,
    without_gland,
)

# A lid as release 0.1 stored it: its glands reach 60% of the depth, and that release's rule called 25% atrophy.
BY_EARLIER_RULE = lid_of(glands_to(140)).with_layer(
    Layer.ATROPHY, Tracing.of(shapely.box(20, 170, 380, 220), Origin(Source.RULE, "gland ends 2"))
)


def lids_of(study, **options):
    with api.open_study(study.folder) as opened:
        return opened.tables(**options)["lids"]


def test_deriving_afresh_spares_peoples_atrophy_and_snapshots(any_study, cli):
    study = any_study
    for annotation in (BY_EARLIER_RULE, BY_EARLIER_RULE, lid_of(atrophy=shapely.box(20, 170, 380, 220))):
        add_case(study, annotation)
    editor_of(study, LEAD, 2).approve()
    freeze_snapshot(study, "before", LEAD)

    status, printed, messages = cli("atrophy", study.folder, "--plate", "eyelid", "--derive")
    assert status == 0
    assert printed.startswith("Plate: eyelid.")
    assert messages == [
        "Derived the atrophy of 1 lid afresh. Left as they were, being approved, in review or in blind work: 1."
    ]
    lids = lids_of(study)
    assert [lid["atrophy_pct"] for lid in lids] == pytest.approx([40, 25, 25], abs=1.5)
    assert [lid["atrophy_rule"] for lid in lids] == ["gland ends 3, plate: eyelid", "gland ends 2", None]
    assert [lid["grade_0_up_to_pct"] for lid in lids] == [10, 0, 0]
    assert [lid["atrophy_pct"] for lid in lids_of(study, snapshot="before")] == [25, 25, 25]
    assert Cohort.of(study, records_of(study)).has_mixed_rules
    with study.reading() as db:
        assert 1 in runs.untouched_cases(db)
    assert "of 0 lids" in finish(study, DeriveAtrophy(LEAD)).message


def test_missing_atrophy_is_derived_too(study):
    lid = lid_of(glands_to(140))
    add_case(study, replace(lid, layers={layer: lid.layers[layer] for layer in (Layer.EYELID, Layer.GLANDS)}))
    finish(study, DeriveAtrophy(LEAD))
    assert lids_of(study)[0]["meiboscore"] == 2


def test_the_rules_atrophy_follows_a_table_that_makes_it_the_other_lid(study, tmp_path):
    lid = lid_of(glands_to(140))
    add_case(study, derive_atrophy(lid, Lid.UPPER))
    (tmp_path / "lids.csv").write_text("image,lid,treatment,osdi\nlid1.png,lower,none,None\nother.png,,IPL,3\n")
    finish(study, Import([], LEAD, table=tmp_path / "lids.csv"))
    (row,) = lids_of(study)
    assert row["atrophy_area_px"] == measure(derive_atrophy(lid, Lid.LOWER), picture_of()).atrophy_area_px
    assert (row["treatment"], row.get("osdi")) == ("none", None)


def test_the_rules_atrophy_in_a_table_is_that_of_the_approved_glands(study):
    add_case(study, derive_atrophy(lid_of(glands_to(140)), Lid.UPPER))
    editor = editor_of(study, LEAD)
    editor.approve([Layer.EYELID, Layer.GLANDS])
    (approved,) = lids_of(study)
    editor.apply("Delete", delete_shapes(editor.annotation, [gland.id for gland in editor.annotation.glands[5:15]]))
    (after_edit,) = lids_of(study)
    assert (after_edit["gland_count"], after_edit["atrophy_pct"]) == (approved["gland_count"], approved["atrophy_pct"])


def test_an_edit_derives_atrophy_by_the_studys_setting(study):
    choose_plate(study, Plate.EYELID, LEAD)
    editor = editor_of(study, FIRST, add_case(study, BY_EARLIER_RULE))
    editor.apply("Delete", without_gland(editor.annotation))
    assert editor.annotation.layers[Layer.ATROPHY].origin == Plate.EYELID.origin


def test_tables_have_thirds_warnings_types_and_a_suggested_grade(study):
    short_on_the_left = [
        gland & shapely.box(0, 0, 400, 70 if gland.bounds[0] < 135 else 240) for gland in glands_to(220)
    ]
    lid = derive_atrophy(lid_of(short_on_the_left), Lid.UPPER, Plate.EYELID)
    glaring = picture_of(short_on_the_left)
    glaring[100:160, 200:260] = 235
    add_case(study, lid, glaring, eye=Eye.RIGHT)
    add_case(study, lid, picture_of(short_on_the_left))
    with api.open_study(study.folder) as opened:
        tables = opened.tables()
    right_eye, unknown_eye = tables["lids"]
    assert right_eye["temporal_third_atrophy_pct"] == pytest.approx(73, abs=4)
    assert right_eye["nasal_third_atrophy_pct"] < 3
    assert unknown_eye["nasal_third_atrophy_pct"] is None
    assert unknown_eye["central_third_gland_count"] == right_eye["central_third_gland_count"]
    assert (right_eye["warnings"], unknown_eye["warnings"]) == ("glare", None)
    assert right_eye["shortened_gland_count"] == 9
    assert right_eye[f"chance_of_grade_{right_eye['suggested_grade']}"] > 0.25
    first_gland = tables["glands"][0]
    assert (first_gland["type"], first_gland["type_origin"], first_gland["thirds"]) == ("shortened", "rule", "temporal")


@pytest.fixture
def with_reference_masks(study, tmp_path):
    """Imports and approves masks over a pre-drawn lid. Gives that import's messages."""
    add_case(study, derive_atrophy(lid_of(glands_to(220)), Lid.UPPER))
    masks = {Layer.EYELID: tmp_path / "eyelid", Layer.GLANDS: tmp_path / "glands"}
    save(masks[Layer.EYELID] / "lid1.png", rasterise([EYELID], SIZE).astype("uint8") * 255)
    for name in ("lid1.png", "stray.png"):
        save(masks[Layer.GLANDS] / name, rasterise(glands_to(120), SIZE).astype("uint8") * 255)
    events = run_job(study.folder, Import([study.folder.parent / "pictures"], LEAD, masks, approve=True))
    return [event.message for event in events if hasattr(event, "message")]


def test_masks_over_a_pre_drawn_lid_get_their_atrophy_and_say_what_matched(study, with_reference_masks):
    unused, summary = with_reference_masks
    assert unused.endswith("no image of this import has the stem of 1 mask, such as stray.png")
    assert summary.startswith("Read outlines for 1 image")
    (lid,) = lids_of(study)
    assert (lid["glands_origin"], lid["atrophy_origin"], lid["meiboscore"]) == ("import", "rule", 2)


@pytest.mark.usefixtures("with_reference_masks")
def test_imported_masks_did_not_begin_from_the_models_outlines(study):
    raters = Raters.of(study)
    pairs = raters.paired(records_of(study), IMPORTED_RATER, "test model (model)")
    assert len(pairs[0]) == 1
    assert raters.count_shared_starts(*pairs) == 0


@pytest.mark.usefixtures("with_reference_masks")
def test_the_methods_say_what_was_approved_and_every_rule_that_was_used(study):
    add_case(study, BY_EARLIER_RULE)
    methods = freeze_snapshot(study, "paper", LEAD).methods
    assert (
        "The glands were a model's, uncorrected, in 1 image and imported in 1 image, and approved by the lab lead in 1."
        in methods
    )
    assert "Atrophy was derived by rule in 2 images, and approved in none." in methods
    for statement in (
        Plate.ESTIMATED.sentence,
        "up to 10% is grade 0",
        "In 1 image, MeiboDesk 0.1's rule",
        "not separated",
    ):
        assert statement in methods


def test_a_dated_row_for_undated_images_is_reported(study, tmp_path, cli):
    add_case(study, subject="A")
    table = tmp_path / "visits.csv"
    table.write_text("subject,date,osdi\nA,2025-03-25,12\nB,2025-03-25,30\n")
    status, _, messages = cli("import", study.folder, "--table", table)
    assert status == 0
    assert (
        "1 of 2 rows match no image, from line 2 (A): the row has a date, and the subject's images have none"
        in messages[0]
    )
    assert "from line 3 (B): the study has no image of that subject" in messages[1]


def test_a_lab_retrains_the_suggested_grade_on_its_own_grades(study):
    for number in range(30):
        end = 130 + 3 * number
        glands = glands_to(end)
        case_id = add_case(
            study, lid_of(glands), picture_of(glands), subject=f"S{number}", clinician_grade=2 if end < 175 else 1
        )
        editor_of(study, LEAD, case_id).approve()
    freeze_snapshot(study, "before", LEAD)

    def share_right(**options):
        lids = lids_of(study, **options)
        return sum(lid["suggested_grade"] == lid["clinician_grade"] for lid in lids) / len(lids)

    run = finish(study, Train(Task.GRADES)).path
    runs.promote(study, Task.GRADES, run.name, LEAD)
    assert share_right(snapshot="before") < 0.3
    assert share_right() > 0.85


def test_a_damaged_model_for_grades_suggests_nothing_and_stops_no_work(study):
    add_case(study)
    folder = shutil.copytree(shipped_model(Task.GRADES), study.runs_folder / "grades-1")
    runs.promote(study, Task.GRADES, folder.name, LEAD)
    (folder / WEIGHTS_FILE).write_bytes(b"damaged")
    (lid,) = lids_of(study)
    assert (lid["suggested_grade"], lid["gland_count"]) == (None, 5)
