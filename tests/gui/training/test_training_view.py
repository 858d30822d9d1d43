"""The curves of a run that is training."""

import pytest

from meibodesk.gui.training.training_view import TrainingView
from meibodesk.workflows.training.run_folder import LoggedLosses, Run


def test_a_log_of_one_point_is_shown_as_a_dot_on_axes_that_fit_it(qtbot, tmp_path, monkeypatch):
    view = TrainingView()
    qtbot.addWidget(view)
    log = [LoggedLosses("", 1, 6, {"glands": 9.0}), LoggedLosses("", 900, 3600, {"glands": 1.0})]
    monkeypatch.setattr(Run, "logged_losses", lambda _: log)
    view.show_run(Run(tmp_path))

    log[:] = [LoggedLosses("", 1, 6, {"glands": 0.8})]
    view.show_run(Run(tmp_path))
    minutes, losses = view.curves.viewRange()
    assert minutes == pytest.approx([0, 0.2], abs=0.01)
    assert losses == pytest.approx([0, 1.2])  # with room for the legend
    (curve,) = view.curves.listDataItems()
    assert len(curve.scatter.points()) == 1


def test_a_model_that_was_fitted_in_one_pass_has_words_in_place_of_an_empty_plot(qtbot, tmp_path):
    view = TrainingView()
    qtbot.addWidget(view)
    run = Run(tmp_path)
    run.config_path.touch()
    run.append_to_log({"fold": "", "step": 1, "seconds": 21, "losses": {}})
    view.show_run(run)
    assert not view.curves.isVisibleTo(view)
    assert "in one pass, which took 21 s" in view.message.text()
