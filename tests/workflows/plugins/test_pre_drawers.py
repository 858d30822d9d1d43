"""A plugin's pre-drawer: choosing it, what becomes of its proposals, and what its failures cost."""

import numpy as np
import pytest
import shapely

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.geometry.raster import Size
from meibodesk.plugins import Proposal
from meibodesk.progress import Notice
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.plugins.pre_drawer_choice import choose_pre_drawer
from meibodesk.workflows.plugins.proposals import annotation_of
from meibodesk.workflows.plugins.registry import PLUGINS_VARIABLE, registry
from tests.support.lab import FIRST, LEAD, editor_of, every_case, failures, finish, picture_of, rows_of, save
from tests.support.sample_plugins import BOXES

UNLUCKY_GREY = 13  # the plugin BOXES fails on a picture whose first pixel is this
EYELID = shapely.box(0, 0, 9, 9)
GLAND = shapely.box(1, 1, 2, 2)


def test_a_pre_drawer_is_chosen_by_name_and_the_rules_follow_it(install, cli, tmp_path):
    install("boxes", BOXES)
    picture = save(tmp_path / "lid.png", picture_of())
    out = tmp_path / "out"
    status, _, _ = cli("analyze", picture, "--out", out, "--model", "Boxes")
    assert status == 0

    (lid,) = rows_of(out / "images.csv")
    assert lid["model"] == "boxes 1"
    assert lid["lid"] == "upper"
    assert lid["atrophy_origin"] == "rule"
    assert lid["ghost_origin"] == "rule"
    glands = [(row["gland"], row["area_px"], row["certainty"]) for row in rows_of(out / "glands.csv")]
    assert glands == [("1", "2000", "0.9"), ("2", "1000", "0.4")]

    status, _, errors = cli("analyze", picture, "--out", out, "--model", "boxs")
    assert status == 1
    assert errors == ["boxs: not a model folder, and not one of the pre-drawers: trained, boxes"]


def test_analysing_goes_on_after_a_pre_drawer_fails(install, cli, tmp_path):
    install("boxes", BOXES)
    install("old", "plugin = Plugin(0, [])")
    unlucky = save(tmp_path / "a.png", np.full((240, 400), UNLUCKY_GREY, np.uint8))
    sound = save(tmp_path / "b.png", picture_of())

    status, _, errors = cli("analyze", unlucky, sound, "--out", tmp_path / "out", "--model", "boxes")
    assert status == 1
    assert [row["image"] for row in rows_of(tmp_path / "out/images.csv")] == ["b.png"]
    assert errors[0] == "The plugin old was skipped: it is written for interface 0, and this release has 1."
    assert errors[-1].startswith(f"{unlucky}: The plugin boxes failed")


def test_a_study_keeps_its_pre_drawer_and_a_failure_costs_one_case(install, study, tmp_path, monkeypatch):
    install("boxes", BOXES)
    unlucky = picture_of()
    unlucky[0, 0] = UNLUCKY_GREY
    finish(study, Import([save(tmp_path / "a.png", unlucky), save(tmp_path / "b.png", picture_of())], LEAD))
    with pytest.raises(MeiboDeskError, match="lab lead"):
        choose_pre_drawer(study, "boxes", FIRST)
    choose_pre_drawer(study, "boxes", LEAD)

    (failure,) = failures(study, Predraw())
    assert failure == "a.png: The plugin boxes failed in its pre-drawer boxes: KeyError: 'unlucky'."
    assert [case.status for case in every_case(study)] == ["not drawn", "pre-drawn"]
    origins = {gland.origin for gland in editor_of(study, LEAD, 2).annotation.glands}
    assert origins == {Origin(Source.MODEL, "boxes 1")}

    # As on a computer that lacks the plugin.
    monkeypatch.setenv(PLUGINS_VARIABLE, "")
    registry.cache_clear()
    notices = [event.message for event in run_job(study.folder, Predraw()) if isinstance(event, Notice)]
    assert "lacks the study's pre-drawer, boxes" in notices[0]
    assert every_case(study)[0].status != "not drawn"


@pytest.mark.parametrize(
    ("proposal", "cause"),
    [
        (None, "not a Proposal"),
        (Proposal([(0, 0), (9, 0), (9, 9)]), "not a list"),
        (Proposal(EYELID, [GLAND], gland_certainties=[80]), "from 0 to 1"),
        (Proposal(EYELID, [GLAND] * 1001), "the limit is 1,000"),
    ],
)
def test_what_is_not_a_proposal_is_refused(proposal, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        annotation_of(proposal, Origin(Source.MODEL), Size(10, 10))


def test_an_outline_that_crosses_itself_is_mended():
    bow_tie = shapely.Polygon([(0, 0), (8, 8), (8, 0), (0, 8)])
    eyelid = annotation_of(Proposal(bow_tie), Origin(Source.MODEL), Size(10, 10)).outline(Layer.EYELID)
    assert eyelid.is_valid
    assert eyelid.area == 32
