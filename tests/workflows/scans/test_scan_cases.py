"""Scans as a study's cases, from import through editing and review to export, and the commands on single scans."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.edits import labels as edits
from meibodesk.jaws.labelling import REMOVED
from meibodesk.jaws.scan import transform
from meibodesk.study.assignments import BlindStart
from meibodesk.study.terms import Status
from meibodesk.workflows.exporting.requests import Export, ExportScans, ExportTables
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Check, Predraw
from meibodesk.workflows.review import agreement
from tests.support.lab import FIRST, LEAD, SECOND, add_case, assign_blind, every_case, failures, finish, rows_of
from tests.support.scan_variations import random_pose
from tests.support.synthetic_jaws import WIDTH, add_scan, made_jaw, save_scan, scan_editor

SCAN, LABELS = made_jaw()
MM_PER_INCH = 25.4


def load_json(path):
    return json.loads(path.read_text("utf-8"))


def test_a_single_changed_tooth_is_named(any_study):
    editor = scan_editor(any_study, FIRST, add_scan(any_study))
    labels = editor.annotation
    editor.apply("Shift", edits.shift(labels, 27, 1))
    with_one_less = replace(labels, parts={number: part for number, part in labels.parts.items() if number != 27})
    assert editor.changes_since(with_one_less) == "changes to tooth 28"


def test_edits_review_and_undo_outlast_the_editor(any_study):
    annotator = scan_editor(any_study, FIRST, add_scan(any_study))
    annotator.apply("Shift", edits.shift(annotator.annotation, 24, 1))
    annotator.comment("Extracted", (1.0, 2.0, 3.0))
    annotator.submit()

    lead = scan_editor(any_study, LEAD)
    assert lead.changes_since(lead.predrawing) == "changes to teeth 24, 25, 26, 27, 28"
    assert lead.comments[0].spot == (1, 2, 3)
    lead.approve()
    assert lead.standing == ("Approved by lead.", True)
    assert lead.case.status == Status.APPROVED

    reopened = scan_editor(any_study, FIRST)
    reopened.undo()
    assert reopened.annotation == reopened.predrawing
    assert failures(any_study, Check()) == []


def test_blind_labellings_are_compared(study):
    assign_blind(study, [add_scan(study)], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    for person, tooth in ((FIRST, 17), (SECOND, 27)):
        editor = scan_editor(study, person)
        editor.apply("Renumber", edits.renumber(editor.annotation, tooth, tooth + 1))
        editor.submit()
    with study.reading() as db:
        (pair,) = agreement.blind_pairs(db)
    assert "Overlap (IoU): teeth 0.76." in agreement.compare_blind(study, *pair).summary()  # 13 of 17 labels agree


def test_labels_go_in_and_come_out_in_the_files_own_order_and_coordinates(cli, tmp_path):
    in_inches = SCAN.moved(random_pose(0)).scaled(1 / MM_PER_INCH)
    path = save_scan(tmp_path / "in" / "jaw.ply", in_inches, LABELS)
    folder = tmp_path / "study"
    out = tmp_path / "out"

    status, _, (error,) = cli("import", folder, path)
    assert status == 1
    assert "looks like inches" in error
    status, _, _ = cli("import", folder, path, "--units", "in", "--approve")
    assert status == 0
    status, _, _ = cli("export", folder, "--format", "scans", "--approved", "--out", out)
    assert status == 0

    written = read_scan(out / "jaw.ply")
    document = load_json(out / "jaw.json")
    assert np.array_equal(written.scan.vertices, in_inches.vertices)
    assert written.labels.tolist() == LABELS.tolist()
    assert document["labels"] == LABELS.tolist()
    assert document["jaw"] == "upper"
    posed = transform(np.array(document["pose"]), in_inches.vertices)
    assert np.abs(posed[:, 1:] - SCAN.vertices[:, 1:]).max() <= 1.5

    assert len(list(out.glob("teeth/jaw/*.stl"))) == 14
    assert MM_PER_INCH * read_scan(out / "teeth/jaw/16.stl").scan.width == pytest.approx(WIDTH, abs=1)
    widths_mm = [float(row["width_mm"]) for row in rows_of(out / "teeth.csv")]
    assert widths_mm == pytest.approx([WIDTH] * 14, abs=0.5)


def test_cropping_is_exported_beside_the_whole_and_comes_back(study, tmp_path):
    out = tmp_path / "out"
    editor = scan_editor(study, LEAD, add_scan(study))
    finish(study, ExportScans(out))
    editor.apply("Crop", edits.assign(editor.annotation, np.flatnonzero(LABELS == 27), REMOVED))
    finish(study, ExportScans(out))
    assert len(read_scan(out / "cropped/jaw.ply").scan.vertices) == (LABELS != 27).sum()
    assert not (out / "teeth/jaw/27.stl").exists()

    finish(study, Import([out], LEAD))
    exported, imported = (scan_editor(study, LEAD, case.id).annotation for case in every_case(study))
    assert np.array_equal(exported.labels(len(LABELS)), imported.labels(len(LABELS)))


def test_an_import_never_replaces_a_persons_labels(study, tmp_path):
    editor = scan_editor(study, FIRST, add_scan(study))
    editor.apply("Shift", edits.shift(editor.annotation, 24, 1))
    (failure,) = failures(study, Import([save_scan(tmp_path / "jaw.ply", SCAN, LABELS)], LEAD))
    assert "a person's work" in failure
    assert 28 in scan_editor(study, LEAD).annotation.teeth

    finish(study, Import([tmp_path / "jaw.ply"], LEAD, new_version=True))
    after = scan_editor(study, LEAD)
    assert 28 not in after.annotation.teeth
    assert after.history[after.head.revision_id].parent_id == editor.head.revision_id


def test_scans_and_lids_share_a_study_and_keep_out_of_each_others_results(study, tmp_path):
    add_case(study)
    add_scan(study)
    for request in (Export(tmp_path), ExportScans(tmp_path), ExportTables(tmp_path / "tables")):
        finish(study, request)
    for table in ("images.csv", "scans.csv", "tables/lids.csv"):
        assert len(rows_of(tmp_path / table)) == 1


def test_teeth_goes_on_past_a_damaged_file_and_never_overwrites_what_it_reads(cli, data, tmp_path):
    scan_path = shutil.copyfile(data / "jaws/val/024_U.ply", tmp_path / "jaw.ply")
    labels_path = shutil.copyfile(data / "jaws/val/024_U.json", tmp_path / "jaw.json")
    cut_short = tmp_path / "bad.ply"
    cut_short.write_bytes(scan_path.read_bytes()[:9000])

    status, _, errors = cli("teeth", cut_short, scan_path, "--out", tmp_path)
    assert status == 1
    assert errors == [f"{cut_short}: the file is cut short"]
    assert labels_path.read_bytes() == (data / "jaws/val/024_U.json").read_bytes()

    found = load_json(tmp_path / "jaw-2.json")
    assert found["jaw"] == "upper"
    assert np.mean(np.equal(load_json(labels_path)["labels"], found["labels"])) > 0.93


def test_labelling_again_keeps_the_persons_cropping_and_pose(study, data, tmp_path):
    path = Path(shutil.copy(data / "jaws/val/024_U.ply", tmp_path))
    finish(study, Import([path], LEAD))
    finish(study, Predraw())
    editor = scan_editor(study, LEAD)
    cropped = edits.assign(editor.annotation, editor.annotation.parts[17].vertices, REMOVED).posed(np.eye(4))
    editor.apply("Clear", edits.unlabelled(cropped))

    finish(study, Predraw())
    relabelled = scan_editor(study, LEAD).annotation
    assert relabelled.teeth == cropped.teeth
    assert relabelled.parts[REMOVED] == cropped.parts[REMOVED]
    assert relabelled.matrix == pytest.approx(np.eye(4))


def test_register_writes_the_matrix_and_spares_other_files(cli, data, tmp_path):
    out = tmp_path / "fit.json"
    command = ["register", data / "bunny/bun045.ply", data / "bunny/bun000.ply", "--out", out]
    out.write_text("notes")
    status, _, _ = cli(*command)
    assert status == 1
    assert out.read_text() == "notes"

    out.unlink()
    status, _, _ = cli(*command)
    assert status == 0
    fit = load_json(out)
    true_matrix = load_json(data / "bunny/scan_to_world.json")["bun045.ply"]
    assert np.array(fit["matrix"]) == pytest.approx(np.array(true_matrix), abs=0.005)
    assert not fit["poor"]
