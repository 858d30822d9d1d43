"""Keeping a reconstruction, and real pictures of a scan, in a study."""

import numpy as np
import pytest

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import Task, read_info, shipped_model
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.fitting.result import Span, Width
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.study.folder import Study
from meibodesk.workflows.exporting.requests import ExportScans
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Check, Predraw
from meibodesk.workflows.scans.reconstructions import CAUTION, add_reconstruction, pair_pictures
from meibodesk.workflows.training.material import gather_material
from tests.support.drafts import draft_of
from tests.support.lab import CLINICIAN, LEAD, every_case, failures, finish, rows_of, save
from tests.support.synthetic_jaws import add_scan, jaw_picture, lifelike_jaw, scan_editor

WIDTH = Width(60, Span.GUM)


def test_a_reconstruction_is_labelled_sculpted_and_exported_as_any_scan_is(any_study, tmp_path):
    photo = save(tmp_path / "cast é.png", jaw_picture(without=(12,)))
    draft = draft_of(any_study, photo)
    case_id = add_reconstruction(any_study, [photo], draft, WIDTH, LEAD)
    assert add_reconstruction(any_study, [photo], draft, WIDTH, LEAD) == case_id

    finish(any_study, Predraw(redraw=True))
    editor = scan_editor(any_study, LEAD, case_id)
    assert np.array_equal(editor.annotation.labels(editor.case.scan.vertices), draft.reconstruction.labels)
    assert 0.2 < editor.source.inferred.mean() < 0.6

    finish(any_study, ExportScans(tmp_path / "before"))
    shifts = np.zeros((editor.case.scan.vertices, 3))
    shifts[7] = (0, 2, 0)
    editor.apply("Pull", editor.annotation.sculpted(shifts).sculpted(shifts))
    assert scan_editor(any_study, LEAD, case_id).changes_since(editor.predrawing) == "changes to the shape"

    finish(any_study, ExportScans(tmp_path / "after"))
    before = read_scan(tmp_path / "before/cast é reconstructed.ply").scan
    after = read_scan(tmp_path / "after/cast é reconstructed.ply").scan
    assert np.abs(after.vertices - before.vertices - 2 * shifts).max() <= 1e-4
    as_stl = read_scan(tmp_path / "after/reconstructed/cast é reconstructed.stl").scan
    assert len(as_stl.faces) == len(after.faces)
    note = rows_of(tmp_path / "after/scans.csv")[0]["note"]
    model = read_info(shipped_model(Task.CAST)).name
    teeth = "Absent: 12. Any wisdom teeth are left out."
    assert note == f"Reconstructed from cast é.png by {model}. Scaled to a width of 60 mm. {teeth} {CAUTION}"
    teeth = rows_of(tmp_path / "after/teeth.csv")
    assert [(row["reconstructed"], row["evidence"], row["certainty"]) for row in teeth] == [("1", "seen", "")] * 13

    assert failures(any_study, Check()) == []
    any_study.original_path(editor.source.original).unlink()
    assert "the stored copy of cast é.png is missing" in failures(any_study, Check())[0]


def test_a_picture_is_paired_only_with_a_true_scan_and_by_someone_who_may_edit(cli, study, tmp_path):
    add_scan(study, "Jaw.ply", *lifelike_jaw())
    photo = save(tmp_path / "cast é.png", jaw_picture())
    draft = draft_of(study, photo)
    add_reconstruction(study, [photo], draft, None, LEAD)

    status, _, _ = cli("pair", study.folder, "jaw", photo)
    assert status == 0
    (picture,) = scan_editor(study, LEAD).pictures
    true_outline = jaw_picture() > 40
    assert np.mean(picture.outline == true_outline) > 0.99

    _, _, errors = cli("pair", study.folder, "cast é reconstructed", photo)
    assert "is not the mesh of a true scan" in errors[0]
    _, _, errors = cli("pair", study.folder, "other", photo)
    assert "no scan named other" in errors[0]
    with pytest.raises(MeiboDeskError, match="Clinicians"):
        pair_pictures(study, [photo], draft, every_case(study)[0], CLINICIAN)


def test_a_doubt_stays_with_the_case_and_a_mirror_image_is_not_paired(study, tmp_path):
    add_scan(study)
    photo = save(tmp_path / "photo.png", jaw_picture(aspect=Aspect.OCCLUSAL))
    draft = draft_of(study, photo, jaw=Jaw.LOWER, in_mirror=True)
    with pytest.raises(MeiboDeskError, match="mirror image"):
        add_reconstruction(study, [photo], draft, None, LEAD, true_scan=every_case(study)[0])
    add_reconstruction(study, [photo], draft, None, LEAD)
    assert "does not look like the lower jaw" in every_case(study)[1].doubt


def test_an_exported_reconstruction_is_still_one_in_another_study_and_teaches_nothing_there(study, tmp_path):
    photo = save(tmp_path / "cast.png", jaw_picture())
    add_reconstruction(study, [photo], draft_of(study, photo), None, LEAD)
    finish(study, ExportScans(tmp_path / "first"))

    with Study.open_or_create(tmp_path / "other") as other:
        finish(other, Import([tmp_path / "first/cast reconstructed.ply"], LEAD))
        scan_editor(other, LEAD).approve()
        finish(other, ExportScans(tmp_path / "second"))
        with other.reading() as db:
            material = gather_material(db, Task.TEETH)
    assert [row["reconstructed"] for row in rows_of(tmp_path / "second/scans.csv")] == ["1"]
    assert material.cases == []
    assert "Left out: 1 scan reconstructed from a picture that the study lacks." in material.warnings
