"""The rank command finds the feature behind one of the lab's columns, and behind ghosts."""

import json

import numpy as np

from meibodesk.lids.edits import basic as edits
from meibodesk.lids.geometry.raster import rasterise
from meibodesk.study import pages
from tests.support.lab import LEAD, SIZE, STRIPS, add_case, add_cohort, editor_of, every_case, picture_of


def test_the_feature_behind_a_column_ranks_first_and_too_few_subjects_are_refused(cli, study):
    add_cohort(study, 20)
    _, _, errors = cli("rank", study.folder, "--column", "Full name")
    assert "Too little to learn from" in errors[0]
    _, _, errors = cli("rank", study.folder, "--column", "height")
    assert "no column height" in errors[0]

    with_least_atrophy = (1, 2, 5, 6, 9, 10, 13, 14, 17, 18)
    for case_id in range(1, 41):
        editor_of(study, LEAD, case_id).set_details(clinician_grade=1 if case_id in with_least_atrophy else 0)
    _, printed, _ = cli("rank", study.folder, "--column", "clinician_grade", "--json")

    ranking = json.loads(printed)
    assert ranking["features"][0]["name"] == "Atrophy (%)"
    assert ranking["beats_chance"] is True
    assert ranking["chance"] == 0.5


def test_contrast_ranks_first_for_ghosts_that_are_only_fainter(cli, study):
    for number in range(10):
        faint = number % len(STRIPS)
        pixels = picture_of() - 50 * rasterise([STRIPS[faint]], SIZE).astype(np.uint8)
        editor = editor_of(study, LEAD, add_case(study, pixels=pixels, subject=f"s{number}"))
        editor.apply("Ghost", edits.toggle_ghosts(editor.annotation, [editor.annotation.glands[faint].id]))
        editor.approve()

    _, table, messages = cli("rank", study.folder, "--ghosts")

    assert "Contrast weighs most. Balanced accuracy 100%" in messages[-1]
    *_, normal_mean, ghost_mean = table.splitlines()[1].split()
    assert (normal_mean, ghost_mean) == ("60.00", "10.00")

    cli("snapshot", study.folder, "paper")
    editor_of(study, LEAD, 1).set_details(excluded="consent withdrawn")
    with study.writing() as db:
        pages.drop_lid(db, 2)
    study.original_path(every_case(study)[0].original).unlink()  # so that ranking fails if it reads that picture
    _, printed, _ = cli("rank", study.folder, "--ghosts", "--snapshot", "paper", "--json")
    excluded, same_picture, removed = json.loads(printed)["notes"][-3:]
    assert excluded == "Left out: 1 excluded lid."
    assert same_picture.startswith("Left out: 1 lid whose picture is also")  # the first and the sixth are equal
    assert removed == "Left out: 1 lid removed from the study since the snapshot was frozen."
