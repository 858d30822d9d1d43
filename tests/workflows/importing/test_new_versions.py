"""A lid that has been exported, mended in Fiji and imported again."""

import pytest
import shapely

from meibodesk.study.terms import Status
from tests.support.foreign_files import save_roi_set
from tests.support.lab import EYELID, LEAD, STRIPS, add_case, editor_of, rows_of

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
    _, _, messages = cli("import", approved.folder, path, "--new-version", "--approve")
    assert "not approved" in messages[0]
    cli("export", approved.folder, "--out", tmp_path / "out")
    assert rows_of(tmp_path / "out" / "images.csv")[0]["gland_count"] == "5"
