"""No finished edit vanishes from view, whatever several people do to a study at once."""

import pytest

from meibodesk.study import heads
from meibodesk.study.case_view import CaseView
from tests.support.team_simulation import WEIGHTS, Simulation

STEPS = 300


def test_no_edit_vanishes_on_sqlite(tmp_path):
    simulation = Simulation(tmp_path, seed=1)
    simulation.run(STEPS)
    assert simulation.counts.keys() >= {*WEIGHTS, "refused as outdated"}


def test_no_edit_vanishes_on_postgresql(tmp_path, server):
    simulation = Simulation(tmp_path, seed=2, new_database=server.new_database)
    simulation.run(STEPS)
    assert simulation.counts.keys() >= {*WEIGHTS, "refused as outdated"}


@pytest.mark.parametrize(
    "fault",
    [(CaseView, "has_same_work", lambda *_: True), (heads, "_keep_if_out_of_view", lambda *_: None)],
    ids=["stale decisions", "displaced versions"],
)
def test_the_simulation_finds_a_planted_fault(tmp_path, monkeypatch, fault):
    monkeypatch.setattr(*fault)
    with pytest.raises(AssertionError, match="is not shown"):
        Simulation(tmp_path, seed=1).run(STEPS)
