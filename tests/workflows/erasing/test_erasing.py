"""Removing cases and restoring them, and erasing a subject so that no byte of them remains."""

import io
import zipfile
from datetime import date

import numpy as np
import pytest
import shapely

from meibodesk.lids.comparing.alignment import MatchingPoints
from meibodesk.study import guide, removal, schema, searches, splits, subjects
from meibodesk.study.assignments import BlindStart
from meibodesk.study.terms import Split
from meibodesk.workflows.cases.thumbnails import drawn_thumbnail, thumbnail
from meibodesk.workflows.clinic.matching_points import store_points
from meibodesk.workflows.cohorts.records import freeze_snapshot, read_snapshot
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import Check, Erase, Move
from meibodesk.workflows.lids.measuring import figures_of
from meibodesk.workflows.lids.stored import evidence_path
from tests.study.records import rows_by_table
from tests.support.cut_short import die_in_job
from tests.support.lab import (
    FIRST,
    LEAD,
    SECOND,
    STRIPS,
    add_case,
    assign_blind,
    editor_of,
    every_case,
    finish,
    lid_of,
    picture_of,
    rows_of,
    without_gland,
)
from tests.support.pages import add_page

CODE = "Zq7-withdrawn"
OWN_GLAND = shapely.box(41.125, 37.375, 53.625, 181.875)
WORDS = [
    CODE,
    CODE.casefold(),
    "her-own-file",
    "a private remark",
    "Lumenville",
    "rare drops",
    "asked us to stop",
    "777.125",
]


def fill(study, cli):
    """Adds another subject's lid, and two of the subject's with all that a study can hold of them."""
    add_case(study, subject="Other")
    for number in (1, 2):
        lid = lid_of([*STRIPS, OWN_GLAND])
        pixels = (picture_of() + number).astype(np.uint16) * 4  # of a bit depth that the study has to remember
        add_case(
            study, lid, pixels=pixels, name=f"her-own-file{number}.png", subject=CODE, visit_day=date(2025, 1, number)
        )
    editor = editor_of(study, LEAD, 2)
    editor.apply("Delete", without_gland(editor.annotation))
    editor.comment("a private remark", None)
    editor.set_details(clinician_grade=2)
    editor.approve()
    assign_blind(study, [3], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    editor_of(study, FIRST, 3).submit()
    editor_of(study, LEAD, 3).set_details(excluded="asked us to stop")
    cases = every_case(study)
    points = np.array([[777.125, 1], [2, 3], [4, 9]])
    store_points(study, cases[1], cases[2], MatchingPoints(points, points))
    with study.writing() as db:
        subjects.record_facts(db, CODE, None, {"town": "Lumenville"})
        subjects.record_facts(db, CODE, date(2025, 1, 1), {"note": "a private remark"})
        subjects.add_treatment(db, CODE, subjects.Treatment(date(2025, 1, 1), "rare drops"))
        searches.save_search(db, "Hers", {"search": f"{CODE} upper"})
        guide.add_topic(db, LEAD, "Ends", "a private remark", guide.Example(2, editor.head.revision_id, (0, 0, 9, 9)))
        splits.store_splits(db, {unit: Split.TRAIN for case in cases for unit in splits.units_of(case)})
    for case in cases:
        figures_of(study, [(case.id, dict.fromkeys(lid_of().layers, case.current_id))])
        thumbnail(study, case)
        drawn_thumbnail(study, case, 256)
        evidence_path(study, case.id).parent.mkdir(exist_ok=True)
        evidence_path(study, case.id).write_text(case.name)
    freeze_snapshot(study, "paper", LEAD)
    assert (
        cli("export", study.folder, "--format", "tables", "--de-identify", "--out", study.folder.parent / "out")[0] == 0
    )


def traces_of_subject(study):
    """Returns byte strings that only the subject's work has: words, pictures, outlines and their ids."""
    traces = [word.encode() for word in WORDS]
    rows = rows_by_table(study)
    for case in every_case(study)[1:]:
        traces += [case.fingerprint.encode(), case.original.encode(), thumbnail(study, case)]
        traces.append(study.original_path(case.original).read_bytes())
    traces += [revision.id.encode() for revision in rows["revisions"] if revision.case_id != 1]
    shared = str([revision.document for revision in rows["revisions"] if revision.case_id == 1])
    own_shapes = [shape for shape in rows["shapes"] if shape.key not in shared]
    assert own_shapes
    return traces + [shape.key.encode() for shape in own_shapes]


def all_bytes(folder):
    """Returns the names and contents of all files in a folder, with zip files unpacked."""
    parts = []
    for path in folder.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        parts += [str(path.relative_to(folder)).encode(), content]
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(path) as archive:
                parts += [archive.read(name) for name in archive.namelist()]
    return b"".join(parts)


def everything_in(study):
    """Returns the study's folder, and for a team also the files in which the server keeps its tables."""
    content = all_bytes(study.folder)
    if study.marker.database:
        with study.reading() as db:
            db.exec_driver_sql("CHECKPOINT")
            for table in schema.metadata.tables:
                content += db.exec_driver_sql(f"SELECT pg_read_binary_file(pg_relation_filepath('{table}'))").scalar()
    return content


def test_no_byte_of_an_erased_subject_remains_and_the_others_are_whole(any_study, cli):
    fill(any_study, cli)
    traces = traces_of_subject(any_study)
    before = everything_in(any_study)
    assert all(trace in before for trace in traces)
    others_work = editor_of(any_study, LEAD, 1).annotation

    status, report, _ = cli("remove", any_study.folder, "--subject", CODE.upper(), "--erase", "--yes")
    assert status == 0
    after = everything_in(any_study)
    assert [trace[:40] for trace in traces if trace in after] == []
    assert "de-identified export whose key is" in report
    assert "kept outside the study's folder" in report

    assert editor_of(any_study, LEAD, 1).annotation == others_work
    assert evidence_path(any_study, 1).exists()
    assert [record.case_id for record in read_snapshot(any_study, "paper").records] == [1]
    assert "lack 2 images" in read_snapshot(any_study, "paper").methods
    assert [row["real_subject"] for row in rows_of(next((any_study.folder / "keys").iterdir()))] == ["Other"]
    assert len(list((any_study.folder / "backups").glob("*.zip"))) == 1
    finish(any_study, Check())


def test_the_databases_that_moves_left_in_the_folder_go_too(study, cli, server):
    fill(study, cli)
    traces = traces_of_subject(study)
    for address in (server.new_database(), None, server.new_database()):
        finish(study, Move(address))
    finish(study, Erase(CODE))
    assert not any(trace in all_bytes(study.folder) for trace in traces)


@pytest.mark.parametrize("step", ["files.clean_snapshots", "files.clean_cache", "job.delete_records", "job.compact"])
def test_a_killed_erasure_is_finished_by_running_it_again(study, cli, step):
    fill(study, cli)
    traces = traces_of_subject(study)
    die_in_job(study.folder, Erase(CODE), at=f"meibodesk.workflows.erasing.{step}")
    assert [case.id for case in every_case(study)] == [1]
    cli("remove", study.folder, "--subject", CODE, "--erase", "--yes")
    assert not any(trace in all_bytes(study.folder) for trace in traces)
    finish(study, Check())


def test_erasing_without_yes_only_says_what_would_go(study, cli):
    add_case(study, subject="S1")
    before = all_bytes(study.folder)
    status, _, messages = cli("remove", study.folder, "--subject", "s1", "--erase")
    assert status == 2
    assert "the subject S1, with 1 case (lid1.png)" in messages[-1]
    assert all_bytes(study.folder) == before


def test_a_copy_with_no_subject_goes_too_and_another_subjects_is_reported(study, cli):
    pixels = np.full((240, 400), 9, np.uint8)
    add_case(study, pixels=pixels, subject="S1")
    add_case(study, pixels=pixels, name="copy.tif")
    add_case(study, pixels=pixels, name="misfiled.png", subject="S2")
    status, _, (message,) = cli("remove", study.folder, "--subject", "S1", "--erase", "--yes")
    assert status == 1
    assert "stays in the study, for misfiled of subject S2" in message
    assert [case.name for case in every_case(study)] == ["misfiled.png"]
    finish(study, Check())

    assert cli("remove", study.folder, "--case", "misfiled.png", "--erase", "--yes")[0] == 0
    assert list(study.folder.glob("originals/*/*")) == []


def test_erasing_one_lid_of_a_page_keeps_the_picture_for_the_other_and_says_so(study, cli):
    add_page(study)
    status, _, messages = cli("remove", study.folder, "--case", "page-2", "--erase", "--yes")
    assert status == 0
    assert "stays in the study, for page of" in messages[0]
    finish(study, Check())


def test_the_code_in_other_peoples_records_is_reported_and_left(study, cli):
    add_case(study, subject="S12")
    add_case(study, subject="S123")
    editor_of(study, FIRST, 2).comment("Sister of s12.", None)
    _, report, _ = cli("remove", study.folder, "--subject", "S12", "--erase", "--yes")
    assert "The code also stands in a comment on lid2.png." in report
    assert editor_of(study, FIRST, 2).comments[0].text == "Sister of s12."


def test_a_key_loses_the_row_of_a_case_whose_subject_was_corrected_and_no_namesakes(study, cli, tmp_path):
    add_case(study, name="upper.png", subject="Mistyped")
    add_case(study, name="upper.png")
    cli("export", study.folder, "--format", "tables", "--de-identify", "--out", study.folder / "shared")
    editor_of(study, LEAD).set_details(subject=CODE)
    (key,) = (study.folder / "keys").iterdir()
    stems = {row["real_subject"]: row["stem"] for row in rows_of(key)}

    _, printed, messages = cli("remove", study.folder, "--subject", CODE, "--erase", "--yes")
    report = "\n".join([printed, *messages])
    assert [row["stem"] for row in rows_of(key)] == [stems[""]]
    assert f"delete {stems['Mistyped']}." in report
    assert "have no case, but keep their code and details: Mistyped" in report
    assert "Someone has put shared in the study's folder" in report


def test_nothing_is_erased_if_the_subject_has_gained_a_case_since_the_list_was_shown(study):
    add_case(study, subject="S1")
    add_case(study, subject="S1")
    with pytest.raises(Exception, match="cases have changed"):
        finish(study, Erase("S1", case_ids=[1]))
    assert len(every_case(study)) == 2


def test_a_removed_case_is_in_no_list_or_export_and_comes_back_with_its_work(any_study, cli, tmp_path):
    add_case(any_study, subject="S1")
    add_case(any_study, subject="S2")
    editor = editor_of(any_study, LEAD)
    editor.apply("Delete", without_gland(editor.annotation))
    editor.approve()
    before = rows_by_table(any_study)

    assert cli("remove", any_study.folder, "--subject", "s1")[0] == 0
    assert cli("remove", any_study.folder, "--list")[1].startswith("lid1\tS1\tremoved by")
    assert cli("export", any_study.folder, "--with-images", "--out", tmp_path / "out")[0] == 0
    assert [row["image"] for row in rows_of(tmp_path / "out" / "images.csv")] == ["lid2.png"]
    assert not list((tmp_path / "out").rglob("lid1*"))
    assert cli("report", any_study.folder, "--subject", "S1", "--out", tmp_path / "report.pdf")[0] == 1

    assert cli("remove", any_study.folder, "--case", "LID1.png", "--undo")[0] == 0
    assert rows_by_table(any_study) | {"measures": []} == before | {"measures": []}


def test_importing_a_removed_picture_again_says_that_it_is_removed(study, tmp_path):
    removal.remove_cases(study, LEAD, [add_case(study)])
    messages = [getattr(event, "message", "") for event in run_job(study.folder, Import([tmp_path / "pictures"], LEAD))]
    assert any("lid1.png is in the study, but lead has removed it" in message for message in messages)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--subject", "S9"], 1, "no subject S9"),
        (["--case", "nothing"], 1, "no case named nothing"),
        (["--case", "same.png"], 1, "Say which: same, same-2"),
        ([], 2, "either --subject or --case"),
    ],
)
def test_what_cannot_be_found_is_named(study, cli, options, status, cause):
    add_case(study, name="same.png")
    add_case(study, name="same.png")
    result, _, messages = cli("remove", study.folder, *options)
    assert result == status
    assert cause in messages[-1]
