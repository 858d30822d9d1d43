"""The Train page, as a lab lead uses it."""

import numpy as np

from meibodesk.formats.model_files import Sharing
from meibodesk.layers import Source
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.study.terms import Status
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw, RecipeOptions
from meibodesk.workflows.training.description import Option
from tests.support.lab import LEAD, add_case, add_generated, editor_of, every_case, finish, save


def open_train_page(user):
    user.presses("Ctrl+5")
    return user.window.pages["train"]


def drawn_by(study, case_id):
    """Returns the name of the model that drew the case's first layer."""
    layers = editor_of(study, LEAD, case_id).annotation.layers
    return next(iter(layers.values())).origin.name


def test_the_page_says_why_it_cannot_train(user):
    page = open_train_page(user)
    assert "Too few approved cases" in page.caution.text()
    assert not page.train.isEnabled()


def test_correct_approve_train_compare_promote_redraw_and_roll_back(start, study, tmp_path):
    pictures = [save(tmp_path / f"{number}.png", generate_lid(9000 + number).pixels) for number in range(3)]
    finish(study, Import(pictures, LEAD))
    finish(study, Predraw())
    add_generated(study, 10)
    corrected_id = 2
    untouched_id = 3
    shipped_name = drawn_by(study, untouched_id)

    # The lead corrects and approves the first lid, and corrects the second.
    user = start().opens(study, LEAD)
    user.presses("S", "Del", "Return", "S", "G")
    corrected = user.desk.annotation
    assert every_case(study)[0].status is Status.APPROVED

    page = open_train_page(user)
    assert "6 cases of 6 subjects to learn from" in page.material.text()
    page.minutes.setMinimum(0)
    page.minutes.setDecimals(3)
    page.minutes.setValue(0.001)  # one step, which is less than the page lets a person ask for
    user.pushes("Train", page)
    user.waits()
    run = page.models.selected
    assert page.comparison.verdict.text() == run.comparison().verdict
    losses = page.progress.curves.listDataItems()[0].yData
    assert len(losses) > 0
    assert np.isfinite(losses).all()
    assert page.models.current is None

    confirmation = [] if run.comparison().better else ["Promote"]
    with user.answers("Redraw", after=confirmation):
        user.pushes("Promote", page)
    user.waits()
    assert drawn_by(study, untouched_id) == run.name
    assert editor_of(study, LEAD, corrected_id).annotation == corrected
    assert corrected.glands[0].origin.source is Source.MODEL

    with user.answers("Redraw"):
        user.pushes("Roll back", page)
    user.waits()
    assert drawn_by(study, untouched_id) == shipped_name


def test_each_recipe_offers_only_the_options_that_it_takes(start, study):
    for number in range(10):
        editor_of(study, LEAD, add_case(study, subject=f"s{number}")).approve()
    user = start().opens(study, LEAD)
    page = open_train_page(user)
    form = page.recipes
    assert "for 5 lids" in form.advice.text()
    assert not form.ring.isVisible()
    assert not form.switches[Option.IMAGENET].isVisible()

    user.chooses(page.recipe, "The dissertation's ReSeg (needs a GPU)")
    user.chooses(form.ring, "From a ring for each block")
    form.switches[Option.EIGHT_BIT].click()
    assert form.options == RecipeOptions(ring=Sharing.BLOCK, eight_bit=True)

    user.chooses(page.recipe, "Learn from a few lids (PixelHop++)")
    assert form.options == RecipeOptions()
    assert not page.minutes.isVisible()
