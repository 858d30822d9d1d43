"""What is shown of a lid at one visit, and of its change since another."""

from dataclasses import replace
from datetime import date

import shapely

from meibodesk.lids.measuring.extras import Extra
from meibodesk.lids.terms import Eye
from meibodesk.workflows.clinic.follow_up import NOT_ALIGNED, FollowUp
from meibodesk.workflows.clinic.overlays import Colouring, lid_scene
from meibodesk.workflows.clinic.trends import RetakeNoise
from meibodesk.workflows.clinic.visits import LidView
from tests.support.lab import LEAD, STRIPS, add_case, add_two_visits, editor_of, every_case, lid_of


def views_of(study):
    return [LidView.of(study, case) for case in every_case(study)]


def test_thirds_and_the_central_band_are_summarised_apart(study):
    add_case(study, lid_of(STRIPS[:3], atrophy=shapely.box(260, 20, 380, 220)), eye=Eye.RIGHT)
    (view,) = views_of(study)
    glands_and_atrophy = {
        region: (result.measures.gland_count, round(result.measures.atrophy_pct))
        for region, result in view.results_by_region.items()
    }
    assert glands_and_atrophy == {
        "All glands": (3, 33),
        "Central glands": (2, 17),
        "Nasal third": (0, 100),
        "Central third": (2, 0),
        "Temporal third": (2, 0),
    }


def test_millimetres_appear_only_once_the_device_has_a_scale(cli, study):
    def legend_title_and_scale_bar():
        (view,) = views_of(study)
        legend = Colouring.of("length_*", [view]).legend
        scene = lid_scene(view, colouring=None, extras=[Extra.SCALE_BAR])
        return legend.title, scene.scale_bar

    add_case(study, device="K5")
    assert legend_title_and_scale_bar() == ("Length (px)", (50, "50 px"))
    cli("scale", study.folder, "--camera", "K5", "--mm-per-pixel", "0.04")
    assert legend_title_and_scale_bar() == ("Length (mm)", (50, "2 mm"))


def test_a_change_is_possible_noise_until_retakes_show_it_to_be_larger(study):
    def judgement_of(change):
        return RetakeNoise.of(study, every_case(study), device=None).judge("atrophy_pct", change)

    for subject in "abc":
        assert judgement_of(1).startswith("possible noise (±")
        assert judgement_of(50).startswith("may be real (noise ±")
        for percent in (20, 22):
            take = lid_of(atrophy=shapely.box(20, 220 - 2 * percent, 380, 220))
            add_case(study, take, subject=subject, eye=Eye.LEFT, visit_day=date(2025, 1, 1))
    assert judgement_of(-3) == "possible noise, within retakes' ±3.9"
    assert judgement_of(4) == "beyond retakes' ±3.9"


def test_a_follow_up_says_what_differs_besides_the_lid(study):
    add_two_visits(study)
    editor_of(study, LEAD, 2).approve()
    editor_of(study, LEAD, 2).set_details(device="other")
    add_case(study)
    earlier, later, another_lid = views_of(study)
    no_retakes = RetakeNoise([])

    follow_up = FollowUp.of(earlier, later, no_retakes)

    assert "2 lost and 1 shortened" in follow_up.verdict
    assert follow_up.cautions[:2] == ["The devices differ: unknown, then other.", "Only one of the two is approved."]
    differences = {change.column.name: change.later - change.earlier for change in follow_up.measures}
    assert differences["gland_count"] == -2
    assert FollowUp.of(earlier, another_lid, no_retakes).verdict == NOT_ALIGNED


def test_more_atrophy_with_no_gland_lost_is_remarked_on(study):
    add_two_visits(study)
    earlier = views_of(study)[0]
    unchanged = FollowUp.of(earlier, earlier, RetakeNoise([]))
    assert unchanged.is_good_news
    assert unchanged.note_on_atrophy == ""

    atrophy = unchanged.measures[0]
    risen = replace(unchanged, measures=(replace(atrophy, in_shared_area=7.4, is_beyond_noise=True),))
    assert risen.note_on_atrophy.startswith("Yet atrophy is 7.4 points higher")
