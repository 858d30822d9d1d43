"""Landmarks, contact points, ids and doubts in a study, and the tables that they reach."""

import json
from datetime import date

import numpy as np
import pytest

from meibodesk.errors import MeiboDeskError
from meibodesk.jaws.edits import labels as edits
from meibodesk.jaws.edits.landmarks import with_contacts, with_landmark
from meibodesk.jaws.labelling import REMOVED
from meibodesk.jaws.numbering import Jaw
from meibodesk.study.doubts import add_doubt
from meibodesk.workflows.exporting.requests import ExportScans, ExportTables
from meibodesk.workflows.importing.request import Import
from tests.support.lab import FIRST, LEAD, MODEL, finish, rows_of
from tests.support.synthetic_jaws import add_scan, add_visit_of_jaws, labelling_of, made_jaw, save_scan, scan_editor

SCAN, LABELS = made_jaw()


def exported(study, folder, table):
    """Returns a table's rows, which must be the same among the scans and among the cohort's tables."""
    finish(study, ExportScans(folder / "meshes"))
    finish(study, ExportTables(folder / "tables"))
    rows = rows_of(folder / "meshes" / table)
    assert rows_of(folder / "tables" / table) == rows
    return rows


def test_landmarks_and_contacts_are_saved_reviewed_and_exported(any_study, tmp_path):
    editor = scan_editor(any_study, FIRST, add_scan(any_study))
    editor.apply("Place", with_landmark(editor.annotation, "=Papilla", ((15, -6, 0),)))
    editor.apply("Place", with_landmark(editor.annotation, "Depth", ((0, 0, 0), (0, 3, 4))))
    editor.apply("Move", with_contacts(editor.annotation, 17, ((0, 0, 0), (9, 0, 0))))
    editor.submit()
    lead = scan_editor(any_study, LEAD)
    assert lead.annotation == editor.annotation
    assert lead.changes_since(lead.predrawing) == "changes to the landmarks and contact points"
    lead.approve()

    papilla, depth = exported(any_study, tmp_path, "landmarks.csv")
    assert (papilla["name"], float(papilla["x_mm"]), papilla["distance_mm"]) == ("'=Papilla", 15, "")
    assert (float(depth["distance_mm"]), depth["status"]) == (5, "approved")
    placed, estimated, *_ = rows_of(tmp_path / "meshes/teeth.csv")
    assert (float(placed["contact_width_mm"]), placed["contacts_origin"]) == (9, "person")
    assert estimated["contacts_origin"] == "rule"
    assert placed["origin"] == estimated["origin"]  # the tooth's label is still the model's


def test_placed_contacts_outlast_a_stroke_but_not_a_merge():
    placed = with_contacts(labelling_of(LABELS), 14, ((0, 0, 0), (7, 0, 0)))
    neighbour = placed.vertices_of(15)
    assert edits.assign(placed, neighbour[:10], 14).parts[14].contacts == placed.parts[14].contacts
    assert edits.assign(placed, neighbour, 14).parts[14].contacts is None
    assert edits.assign(placed, placed.vertices_of(14)[::2], 15).parts[14].contacts is None


def test_a_landmarks_name_is_used_once(study):
    labelling = with_landmark(scan_editor(study, LEAD, add_scan(study)).annotation, "Papilla", ((0, 0, 0),))
    with pytest.raises(MeiboDeskError, match="already"):
        with_landmark(labelling, "papilla", ((1, 0, 0),))


def test_choosing_the_other_jaw_leaves_the_teeth_the_models(study):
    editor = scan_editor(study, LEAD, add_scan(study))
    editor.apply("Lower", edits.with_jaw(editor.annotation, Jaw.LOWER))
    parts = scan_editor(study, LEAD).annotation.parts
    assert min(parts) == 31
    assert {part.origin for part in parts.values()} == {MODEL}


def test_boltons_ratios_pair_the_two_jaws_of_one_visit_only(study, tmp_path):
    add_visit_of_jaws(study, "S1", date(2024, 1, 5), lower_scale=0.8)
    later = scan_editor(study, LEAD, add_scan(study, "later.ply", made_jaw(seed=3)[0]))
    later.set_details(subject="S1", visit_day=date(2025, 1, 5))
    ratios = {row["stem"]: row["bolton_overall_pct"] for row in exported(study, tmp_path, "scans.csv")}
    assert ratios.pop("later") == ""
    assert list(map(float, ratios.values())) == pytest.approx([80, 80], abs=0.5)


def test_a_doubt_outlasts_a_landmark_and_a_crop_reaches_the_tables_and_withholds_boltons_ratios(study, tmp_path):
    upper_id, _ = add_visit_of_jaws(study, "S1", date(2024, 1, 5))
    revision_id = scan_editor(study, LEAD, upper_id).head.revision_id
    with study.writing() as db:
        add_doubt(db, revision_id, "Odd.")
    editor = scan_editor(study, LEAD, upper_id)
    editor.apply("Place", with_landmark(editor.annotation, "Papilla", ((15, -6, 0),)))
    editor.apply("Crop", edits.assign(editor.annotation, editor.annotation.vertices_of(17)[:3], REMOVED))
    rows = exported(study, tmp_path / "doubted", "scans.csv")
    assert sorted((row["doubt"], row["bolton_overall_pct"]) for row in rows) == [("", ""), ("Odd.", "")]

    editor.approve()
    rows = exported(study, tmp_path / "approved", "scans.csv")
    assert [(row["doubt"], bool(row["bolton_overall_pct"])) for row in rows] == [("", True)] * 2


def test_teeth3ds_ids_come_out_as_they_went_in_even_after_an_edit(study, tmp_path):
    path = save_scan(tmp_path / "in" / "jaw.ply", SCAN)
    instances = np.where(LABELS > 0, 40 - LABELS, 0).tolist()
    document = {"id_patient": "013FHA7K", "jaw": "upper", "labels": LABELS.tolist(), "instances": instances}
    path.with_suffix(".json").write_text(json.dumps(document))
    finish(study, Import([path], LEAD))
    editor = scan_editor(study, LEAD)
    editor.apply("Shift", edits.shift(editor.annotation, 24, 1))
    finish(study, ExportScans(tmp_path / "out"))
    written = json.loads((tmp_path / "out/jaw.json").read_bytes())
    assert (written["id_patient"], written["instances"]) == ("013FHA7K", instances)
    assert 28 in written["labels"]
