"""Training goes on in a release's study: from its stopped run, and by a plugin that was written for that release."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from tests.support.sample_plugins import installing

A_MOMENT = 0.001  # minutes: one step of training

# It uses all that docs/plugins.md says of a recipe, and notes what it is given beside its own file.
OWN_RECIPE = """
    import json
    from pathlib import Path

    def build(given):
        import torch
        from meibodesk.models.trainer import Recipe

        class Gentler(Recipe):
            def __init__(self):
                super().__init__()
                self.given = given
                self.network = given.network
                self.learning_rate = given.learning_rate / 2
                self.batch_size = given.batch_size // 2
                self.weight_decay = given.weight_decay

            def forward(self, rng, batch_size, device):
                first_draw = int(rng.integers(10**9))
                losses = self.given.forward(rng, batch_size, device)
                noted = {"batch_size": batch_size, "asked": self.batch_size, "draw": first_draw}
                with open(NOTES, "a") as notes:
                    print(json.dumps(noted), file=notes)
                return {"halved": sum(losses.values()) / 2}

        assert isinstance(given, Recipe)
        assert isinstance(given.network.tracer, torch.nn.Module)
        given.network.finder.requires_grad_(False)
        return Gentler()

    plugin = Plugin(interface=1, offers=[TrainingRecipe("gentler", "Gentler", Task.LIDS, build, "adapt")])
"""

# It ends the run at its first step, as training and judging so large a network would take many seconds.
RING_REPORTER = """
    def build(recipe):
        def report(rng, batch_size, device):
            raise ValueError(f"the ring holds {recipe.network.state_dict()['rings.0'].numel()}")

        recipe.forward = report
        return recipe

    plugin = Plugin(interface=1, offers=[TrainingRecipe("report", "Report", Task.LIDS, build, "reseg")])
"""

install = pytest.fixture(installing)


def logged_steps(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


def test_a_stopped_run_goes_on_from_its_checkpoint(old_study, run):
    (checkpoint,) = old_study.glob("runs/*/work/model.safetensors")
    saved = load_file(checkpoint)
    steps_done = saved["progress"][0]
    stopped = checkpoint.parents[1]
    logged_before = len(logged_steps(stopped))
    result = json.loads(run("train", old_study, "--resume", "--json"))
    assert Path(result["run"]) == stopped
    assert logged_steps(stopped)[logged_before]["step"] == steps_done + 1 > 1
    # The network counts its batches, so one that began again from the starting weights would have fewer.
    counter = "tracer.stem.0.1.num_batches_tracked"
    assert load_file(stopped / "weights.safetensors")[counter] > saved[f"network/{counter}"]


def test_a_plugins_own_subclass_of_recipe_trains_with_the_seed_given(old_study, model_folder, install, run, tmp_path):
    notes = tmp_path / "notes.jsonl"
    install("gentle", f"\n    NOTES = {str(notes)!r}{OWN_RECIPE}")
    start = model_folder("lids-own")
    flags = ["--recipe", "gentler", "--model", start, "--minutes", A_MOMENT, "--seed", 7]
    trained = Path(json.loads(run("train", old_study, *flags, "--json"))["run"])

    first_step = json.loads(notes.read_text().splitlines()[0])
    assert first_step["batch_size"] == first_step["asked"]
    assert first_step["draw"] == np.random.default_rng([7, 0, 0]).integers(10**9)  # the seed, the step and the process
    assert list(logged_steps(trained)[0]["losses"]) == ["halved"]
    before, after = (load_file(folder / "weights.safetensors") for folder in (start, trained))
    # A release's finder gains outputs as it is loaded. They come after its own, which are compared.
    weights = [name for name in before if name.endswith("weight")]
    changed = {name for name in weights if (before[name] != after[name][: len(before[name])]).any()}
    assert {name.partition(".")[0] for name in changed} == {"tracer"}
    assert "--seed 7" in (trained / "card.md").read_text("utf-8")


def test_ring_share_sets_the_size_of_the_ring(old_study, install, cli):
    install("reporter", RING_REPORTER)
    _, _, messages = cli("train", old_study, "--recipe", "report", "--ring", "global", "--ring-share", 0.1)
    ring_values = int(re.search(r"the ring holds (\d+)", messages[-1])[1])
    # ReSeg's wide kernels: one of 7 x 7 on 3 channels, four of 3 x 3 on 64, and one on 200. Each gives 64 channels.
    kernel_values = 64 * (49 * 3 + 4 * 9 * 64 + 9 * 200)
    kernel_values += 9 * (1 * 16 + 16 * 32 + 96 * 64 + 48 * 32)  # and the four of its decoder
    assert ring_values == pytest.approx(0.1 * kernel_values, rel=0.01)
