"""The shipped check for retouched lids, as `meibodesk screen` runs it."""

from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.study.terms import Status
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw
from tests.support.lab import LEAD, add_case, editor_of, every_case, finish


def test_the_check_flags_a_generated_lid_and_blocks_nothing(cli, data, study):
    real = min((data / "mgd1k/val/images").iterdir())
    finish(study, Import([real], LEAD))
    finish(study, Predraw())
    generated = generate_lid(7777)
    case_id = add_case(study, generated.annotation, generated.pixels, name="made.png")

    status, _, lines = cli("screen", study.folder)
    assert status == 0
    assert lines[0].startswith("made.png:")
    assert lines[1].startswith("Flagged 1 of 2 lids.")

    editor_of(study, LEAD, case_id).approve()
    assert every_case(study)[1].status is Status.APPROVED
