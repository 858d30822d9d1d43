"""The report command writes one page on a visit, and replaces only an earlier report."""

from datetime import date
from xml.etree import ElementTree

import pypdfium2
import pytest
import shapely

from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.terms import Eye, Lid
from meibodesk.wording import RESEARCH_ONLY
from meibodesk.workflows.jobs.requests import Report
from tests.support.lab import LEAD, add_case, editor_of, finish, lid_of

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
    (page,) = pypdfium2.PdfDocument((tmp_path / "report.pdf").read_bytes())
    text = " ".join(page.get_textpage().get_text_range().split())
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
