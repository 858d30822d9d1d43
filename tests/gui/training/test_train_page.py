"""The Train page, as a lab lead uses it."""

from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox

from meibodesk.formats.model_files import Sharing, Task, shipped_model
from meibodesk.layers import Source
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.study import runs
from meibodesk.study.terms import Status
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw, RecipeOptions, Train
from meibodesk.workflows.training.description import Option
from meibodesk.workflows.training.run_folder import import_model
from meibodesk.workflows.training.tasks import description_of
from tests.gui.user import JOB_TIMEOUT_MS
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
    assert "Approve cases of at least 10 more subjects" in page.caution.text()
    assert not page.form.plan.isVisible()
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
    assert "the current model further on 6 cases of 6 subjects, for 10 minutes" in page.form.plan.text()
    page.form.minutes.setMinimum(0)
    page.form.minutes.setDecimals(3)
    page.form.minutes.setValue(0.001)  # one step, which is less than the page lets a person ask for
    user.pushes("Train", page)
    user.waits()
    run = page.models.selected
    assert page.comparison.verdict.text() == run.comparison().verdict
    losses = page.progress.curves.listDataItems()[0].yData
    assert len(losses) > 0
    assert np.isfinite(losses).all()
    assert page.models.current is None
    origin = page.overview.origins.itemAt(1).widget().text()
    assert f"from {shipped_name}, on 6 cases of 6 subjects, by the recipe adapt" in origin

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


def open_with_ten_approved(start, study):
    for number in range(10):
        editor_of(study, LEAD, add_case(study, subject=f"s{number}")).approve()
    user = start().opens(study, LEAD)
    return user, open_train_page(user)


def test_only_a_task_and_a_time_are_asked_for_and_advanced_offers_what_the_recipe_takes(start, study):
    user, page = open_with_ten_approved(start, study)
    form = page.form
    advanced = form.advanced
    fields = page.findChildren(QComboBox) + page.findChildren(QCheckBox) + page.findChildren(QDoubleSpinBox)
    assert [field for field in fields if field.isVisible()] == [form.task, form.minutes]
    assert form.request() == Train(Task.LIDS, 10, "adapt")

    form.advanced_button.click()
    assert not advanced.ring.isVisible()
    user.chooses(advanced.recipe, description_of(Task.LIDS).recipe("reseg").title)
    assert advanced.recipe_note.text() == description_of(Task.LIDS).recipe("reseg").note
    user.chooses(advanced.ring, "From a ring for each block")
    advanced.switches[Option.EIGHT_BIT].click()
    assert form.request().options == RecipeOptions(ring=Sharing.BLOCK, eight_bit=True)

    user.chooses(advanced.recipe, description_of(Task.LIDS).recipe("pixelhop").title)
    assert form.request().options == RecipeOptions()
    assert not form.minutes.isVisible()

    user.chooses(form.task, description_of(Task.GRADES).title)
    assert "0 of the 5 training lids have a grade by eye" in page.caution.text()
    assert not page.train.isEnabled()


def test_a_current_model_that_cannot_be_adapted_gives_way_to_the_shipped_one(start, study):
    _, run = import_model(study, Path(__file__).parents[2] / "released/0.1.0/models/lids-pixelhop.meibomodel", LEAD)
    runs.promote(study, Task.LIDS, run.name, LEAD)
    _, page = open_with_ten_approved(start, study)
    assert page.form.request().start == shipped_model(Task.LIDS)
    assert page.form.plan.text().startswith("It will train the shipped model further")

    (run.folder / "model.json").write_text("{")
    page.refresh()
    assert page.overview.origins.itemAt(1).widget().text().startswith("Its folder is damaged.")


def test_before_any_run_the_page_shows_the_current_models_figures(start, study, qtbot):
    add_generated(study, 2)
    page = open_train_page(start().opens(study, LEAD))
    figures = page.overview.figures
    qtbot.waitUntil(figures.isVisible, timeout=JOB_TIMEOUT_MS)
    assert "the 2 approved cases" in page.overview.scope.text()
    assert figures.item(1, 0).text() == "Gland overlap (IoU)"
    assert float(figures.item(1, 1).text()) > 0.6

    page.refresh()
    assert not page.desk.scoring_jobs.busy
