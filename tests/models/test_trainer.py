"""The training loop, on toy recipes."""

from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from meibodesk.errors import MeiboDeskError
from meibodesk.models import trainer
from meibodesk.models.trainer import Budget, Recipe, train

CPU = torch.device("cpu")
BUDGET = Budget(minutes=0.5)


class Doubling(Recipe):
    """Learns to double a number, on a device that has memory for `largest_batch` examples."""

    learning_rate = 0.1
    batch_size = 8
    weight_decay = 0

    def __init__(self, largest_batch=8):
        super().__init__()
        self.network = nn.Linear(1, 1)
        self.largest_batch = largest_batch

    def forward(self, rng, batch_size, device):
        if batch_size > self.largest_batch:
            raise torch.OutOfMemoryError
        values = torch.tensor(rng.normal(size=(batch_size, 1)), dtype=torch.float32)
        return {"error": (self.network(values).float() - 2 * values).square().mean()}


class Blurring(Recipe):
    """Learns a 3 x 3 mean in its kernel, which Muon steps, and an offset of 1 in its bias, which AdamW steps."""

    learning_rate = 0.05
    batch_size = 4
    weight_decay = 0
    muon = True

    def __init__(self):
        super().__init__()
        self.network = nn.Conv2d(4, 4, 3)

    def forward(self, rng, batch_size, device):
        noise = torch.from_numpy(rng.standard_normal((batch_size, 4, 12, 12), "float32"))
        target = 1 + nn.functional.avg_pool2d(noise, 3, stride=1)
        return {"error": (self.network(noise).float() - target).square().mean()}


def stop_after(steps, recipe, checkpoint):
    """Trains for so many steps, cancels the run, and returns the last step."""
    with closing(train(recipe, BUDGET, 0, checkpoint, CPU)) as training:
        return [next(training) for _ in range(steps)][-1]


def test_a_stopped_run_goes_on_from_where_it_was(tmp_path):
    stopped = Doubling()
    resumed = Doubling()
    before = stop_after(20, stopped, tmp_path / "checkpoint")
    after = stop_after(1, resumed, tmp_path / "checkpoint")
    assert after.number == 21
    assert after.seconds > before.seconds
    assert resumed.network.weight.item() == pytest.approx(stopped.network.weight.item(), abs=0.15)


def test_running_out_of_memory_lowers_the_batch_size_or_says_so(tmp_path):
    assert stop_after(1, Doubling(largest_batch=3), tmp_path / "fits").batch_size == 2
    with pytest.raises(MeiboDeskError, match="too little memory"):
        stop_after(1, Doubling(largest_batch=1), tmp_path / "never-fits")


def test_the_penalty_on_kernels_does_not_replace_a_recipes_own_loss_of_that_name(tmp_path):
    class WithOwnLoss(Blurring):
        orthogonality = 0.5

        def forward(self, rng, batch_size, device):
            return super().forward(rng, batch_size, device) | {"orthogonality": torch.tensor(100.0)}

    recipe = WithOwnLoss()
    nn.init.zeros_(recipe.network.weight)  # each of its four filters is then 1 short of unit length
    assert stop_after(1, recipe, tmp_path / "checkpoint").losses["orthogonality"] == pytest.approx(100 + 0.5 * 4)


def test_muon_trains_the_kernels_and_adamw_the_rest_across_a_stop(tmp_path, monkeypatch):
    tenth_of_a_second_a_step = count(0, 0.1)
    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=tenth_of_a_second_a_step.__next__))
    stop_after(100, Blurring(), tmp_path / "checkpoint")
    recipe = Blurring()
    *_, last = train(recipe, BUDGET, 0, tmp_path / "checkpoint", CPU)
    assert last.losses["error"] < 0.001
    assert recipe.network.weight[0, 0].flatten().tolist() == pytest.approx([1 / 9] * 9, abs=0.01)


def test_a_budget_of_steps_is_met_across_a_stop_and_the_rate_falls_by_it(tmp_path):
    budget = Budget(minutes=60, steps=150)
    with closing(train(Doubling(), budget, 0, tmp_path / "checkpoint", CPU)) as training:
        next(training)
    recipe = Doubling()
    *_, last = train(recipe, budget, 0, tmp_path / "checkpoint", CPU)
    assert last.number == 150
    assert recipe.network.weight.item() == pytest.approx(2, abs=0.01)


def test_a_checkpoint_that_lacks_a_layer_is_refused(tmp_path):
    stopped = Doubling()
    stopped.network = nn.Linear(1, 1, bias=False)
    stop_after(1, stopped, tmp_path / "checkpoint")
    with pytest.raises(MeiboDeskError, match="of another network"):
        stop_after(1, Doubling(), tmp_path / "checkpoint")


@pytest.mark.parametrize(("saving_seconds", "saved_at"), [(0, [31, 62, 93, 120]), (1, [31, 82, 120])])
def test_a_network_that_is_slow_to_save_is_saved_less_often(tmp_path, monkeypatch, saving_seconds, saved_at):
    clock = SimpleNamespace(seconds=0)
    saves = []

    class OneStepASecond(Doubling):
        def before_step(self, progress, budget_seconds):
            clock.seconds += 1

    def save_slowly(*_arguments):
        saves.append(clock.seconds)
        clock.seconds += saving_seconds

    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    monkeypatch.setattr(trainer, "save_checkpoint", save_slowly)
    list(train(OneStepASecond(), Budget(minutes=2), 0, tmp_path / "checkpoint", CPU))
    assert saves == saved_at
