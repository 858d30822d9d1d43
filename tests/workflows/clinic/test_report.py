"""The report command writes a visit for the record or for the patient, and replaces only an earlier report."""

from datetime import date
from xml.etree import ElementTree

import pypdfium2
import pytest
import shapely

from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.measuring.measurements import measure
from meibodesk.lids.measuring.suggested_grade import GRADES
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study.doubts import add_doubt
from meibodesk.study.visit_records import VisitRecord, store_visit_record
from meibodesk.wording import RESEARCH_ONLY
from meibodesk.workflows.clinic.editing import place_lids
from meibodesk.workflows.clinic.reports.scale import generated_example
from meibodesk.workflows.clinic.visits import Site
from meibodesk.workflows.jobs.requests import Printing, Reader, Report
from tests.support.lab import LEAD, add_case, add_two_visits, editor_of, every_case, finish, lid_of
from tests.support.pdf_text import text_of_pdf

# This code would be mangled if it were read as HTML or as TeX.
SUBJECT = r"<b>$\frac$ & Zoë"


@pytest.fixture
def report(cli, study):
    """Gives a function that runs the report command, for a subject with two visits."""
    first_visit = {"subject": SUBJECT, "eye": Eye.RIGHT, "visit_day": date(2024, 1, 5)}
    second_visit = first_visit | {"visit_day": date(2025, 3, 25)}
    add_case(study, lid_of(atrophy=shapely.box(20, 200, 380, 220)), **first_visit)  # 10% atrophy
    upper_id = add_case(study, lid_of(atrophy=shapely.box(20, 152, 380, 220)), **second_visit)  # 34% atrophy
    editor_of(study, LEAD, upper_id).approve()
    add_case(study, derive_atrophy(lid_of([]), Lid.LOWER), **second_visit, lid=Lid.LOWER)

    def run(out, *flags, subject=None):
        # A subject is found whatever the case of its code.
        return cli("report", study.folder, "--subject", subject or SUBJECT.upper(), "--out", out, *flags)

    return run


def test_the_report_is_one_page_that_says_whose_outlines_these_are(report, tmp_path):
    status, _, _ = report(tmp_path / "report.pdf")
    assert status == 0
    (text,) = text_of_pdf(tmp_path / "report.pdf")
    expected = [
        SUBJECT,
        "25 March 2025",
        "Meiboscore 5 of 6",
        "34.0",
        "Close to the meiboscore limit",
        "2024-01-05",
        "Approved by lead. Model: test model.",
        "not approved",
        "unconfirmed estimates",
        "noise is at least",
        RESEARCH_ONLY,
    ]
    for phrase in expected:
        assert phrase in text


def test_an_earlier_visit_is_reported_as_svg_with_its_text_as_text(report, tmp_path):
    report(tmp_path / "report.svg", "--visit", "2024-01-05")
    text = " ".join(ElementTree.parse(tmp_path / "report.svg").getroot().itertext())
    assert SUBJECT in text
    assert "no earlier dated visit" in text


def test_a_report_leaves_out_what_its_reader_annotates_blind(report, study, tmp_path):
    finish(study, Report(SUBJECT, tmp_path / "report.svg", hidden_ids=(2,)))
    text = "".join(ElementTree.parse(tmp_path / "report.svg").getroot().itertext())
    assert "25 March 2025" in text
    assert "34.0" not in text


def test_a_report_replaces_a_report_and_nothing_else(report, tmp_path):
    (tmp_path / "theirs.pdf").write_text("a thesis")
    for name, expected_status in [("report.pdf", 0), ("report.pdf", 0), ("theirs.pdf", 1), ("report.doc", 1)]:
        status, _, _ = report(tmp_path / name)
        assert status == expected_status, name
    assert (tmp_path / "theirs.pdf").read_text() == "a thesis"

    _, _, errors = report(tmp_path / "report.pdf", subject="nobody")
    assert "no subject nobody" in errors[0]


def test_the_record_gives_the_grade_by_eye_first_and_pixels_only_when_asked(report, tmp_path):
    report(tmp_path / "plain.pdf")
    report(tmp_path / "pixels.pdf", "--pixel-sizes")
    (plain,) = text_of_pdf(tmp_path / "plain.pdf")
    assert plain.index("Grade by eye") < plain.index("Meiboscore, from atrophy")
    assert "px" not in plain
    assert "Mean length (px) 170.0" in text_of_pdf(tmp_path / "pixels.pdf")[0]


@pytest.mark.parametrize("reader", ["record", "patient"])
@pytest.mark.parametrize(("paper", "points"), [("A4", (595, 842)), ("letter", (612, 792))])
def test_both_reports_carry_the_name_the_approver_the_note_and_the_notice(
    report, study, tmp_path, reader, paper, points
):
    with study.writing() as db:
        store_visit_record(db, SUBJECT, date(2025, 3, 25), VisitRecord(note="$x$ compresses. " * 120 + "The end."))
    path = tmp_path / "report.pdf"
    report(path, "--for", reader, "--paper", paper, "--name", "Zoë $O'Neil$")
    assert pypdfium2.PdfDocument(path.read_bytes())[0].get_size() == pytest.approx(points, abs=1)
    pages = text_of_pdf(path)
    assert all(RESEARCH_ONLY in page for page in pages)
    assert all(phrase in " ".join(pages) for phrase in ("Zoë $O'Neil$", "by lead", "The end."))


def patients_text(study, tmp_path):
    finish(study, Report("S", tmp_path / "report.pdf", printing=Printing(Reader.PATIENT)))
    return " ".join(text_of_pdf(tmp_path / "report.pdf"))


def test_the_patient_is_told_what_changed_with_no_pixels_and_no_models_name(study, tmp_path):
    add_two_visits(study)
    text = patients_text(study, tmp_path)
    assert "no longer seen: 2. Glands that are shorter: 1." in text
    assert "Nobody has approved" in text
    assert not any(word in text.lower() for word in ("px", "pixel", "model", "atrophy"))


def test_the_patient_gets_no_grade_and_no_change_from_a_doubted_drawing(study, tmp_path):
    add_two_visits(study)
    with study.writing() as db:
        add_doubt(db, every_case(study)[1].current_id, "The eyelid's outline may be wrong.")
    text = patients_text(study, tmp_path)
    assert "could not mark this picture reliably" in text
    assert "could not be compared" in text
    assert "estimates grade" not in text


def test_approved_atrophy_of_the_other_lid_gives_no_grade(study, tmp_path):
    add_case(study, derive_atrophy(lid_of(), Lid.UPPER), subject="S", eye=Eye.RIGHT)
    editor_of(study, LEAD).approve()
    place_lids(study, LEAD, [(every_case(study)[0], Site(Eye.RIGHT, Lid.LOWER))])
    assert "could not mark this picture reliably" in patients_text(study, tmp_path)


def test_the_patient_is_told_which_of_four_lids_has_no_picture(study, tmp_path):
    for day in (date(2025, 1, 1), date(2025, 6, 1)):
        for eye, lid in ((Eye.RIGHT, Lid.UPPER), (Eye.LEFT, Lid.UPPER), (Eye.RIGHT, Lid.LOWER)):
            add_case(study, subject="S", eye=eye, lid=lid, visit_day=day)
    text = patients_text(study, tmp_path)
    assert "Left eye, lower lid This sheet has no picture of this lid." in text
    assert "Left eye, lower lid This lid has no two pictures to compare." in text


@pytest.mark.parametrize("grade", GRADES)
def test_each_generated_example_has_the_grade_that_it_stands_for(grade):
    example = generated_example(grade)
    assert measure(example.annotation, example.pixels).meiboscore == grade


def test_a_visits_note_is_erased_with_its_subject(cli, study):
    add_two_visits(study)
    with study.writing() as db:
        store_visit_record(db, "S", date(2025, 3, 25), VisitRecord(note="Quixby has rosacea."))
    assert cli("remove", study.folder, "--subject", "S", "--erase", "--yes")[0] == 0
    assert not [path for path in study.folder.rglob("*") if path.is_file() and b"Quixby" in path.read_bytes()]


def test_letters_that_no_font_has_are_warned_of(report, tmp_path):
    _, _, messages = report(tmp_path / "report.pdf", "--name", "Ann \N{EGYPTIAN HIEROGLYPH A001}")
    assert "come out as boxes" in messages[0]
