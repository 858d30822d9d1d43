"""What plugins offer, and how their faults are reported, in the window."""

import pytest
import shapely

from meibodesk.gui.core import preferences
from meibodesk.workflows.exporting.requests import Export
from tests.support.lab import FIRST, LEAD, add_case
from tests.support.sample_plugins import BOXES, HEIGHTS, installing

install = pytest.fixture(installing)

# A plugin whose click assistant needs a download, and answers only once the test has made the file "answer".
SLOW = """
    import os, pathlib, time
    HERE = pathlib.Path({folder!r})

    def outline(click):
        while not (HERE / "answer").exists():
            time.sleep(0.01)
        print("chatter")
        x, y = click.point
        {fault}
        return shapely.box(x - 5, y - 20, x + 5, y + 20)

    download = Download("a small file", (HERE / "weights").exists, (HERE / "weights").touch)
    plugin = Plugin(1, [ClickAssistant("slow", "Slow", lambda: outline, download=download)])
"""


@pytest.fixture
def start_with(install, start, study):
    """Gives a function that installs plugins, from their names and sources, and opens a study of two lids."""

    def start_with(person=LEAD, **plugins):
        for _ in range(2):
            add_case(study)
        for name, source in plugins.items():
            install(name, source)
        return start().opens(study, person)

    return start_with


def answers_download(user, push):
    """Chooses the plugin's assistant, pushes a button in the question about downloading, and returns its text."""
    bars = user.lids.bars
    asked = []
    with user.answers(push, lambda dialog: asked.append(dialog.text())):
        bars.assistant.box.setCurrentIndex(1)
        bars.assistant.box.activated.emit(1)
        user.qtbot.waitUntil(lambda: bool(asked), timeout=60_000)
    return asked[0]


def waits_for_the_assistant(user):
    user.qtbot.waitUntil(lambda: not user.lids.assistant.activity, timeout=60_000)


def test_with_no_plugin_there_is_nothing_to_choose(start_with):
    user = start_with()
    user.presses("E")
    assert not user.lids.bars.assistant.isVisible()
    assert not user.lids.bars.pre_drawer.isVisible()


def test_the_window_names_broken_plugins_and_shows_the_others_measurements(start_with):
    failing = "plugin = Plugin(1, [LidMeasurement('odd', 'Odd', '', '', lambda lid: 1 / 0)])"
    user = start_with(heights=HEIGHTS, old="plugin = Plugin(0, [])", failing=failing)
    assert (user.reads("Brightest"), user.reads("Odd"), user.reads("Glands")) == ("160", "–", "5")
    rows = user.lids.panel.glands.rows
    height_column = [column.title for column in rows.columns].index("Height")
    assert rows.data(rows.index(0, height_column)) == "170.0"
    about_old, about_failing = user.window.banner.messages
    assert about_old.startswith("The plugin old was")
    assert about_failing.startswith("The plugin failing failed")


def test_a_plugin_that_fails_only_in_the_worker_is_named_too(start_with, tmp_path):
    value = "lambda lid: 1 / ('worker' not in __import__('sys').argv[0])"
    user = start_with(failing=f"plugin = Plugin(1, [LidMeasurement('odd', 'Odd', '', '', {value})])")
    user.desk.jobs.start(user.desk.study.folder, Export(tmp_path / "out"))
    user.waits()
    (message,) = user.window.banner.messages
    assert message.startswith("The plugin failing failed in its lid measurement odd")


def test_the_lead_chooses_the_pre_drawer_and_untouched_cases_are_drawn_again(start_with):
    user = start_with(boxes=BOXES)
    chooser = user.lids.bars.pre_drawer
    assert chooser.isVisible()
    with user.answers("Redraw"):
        next(entry for entry in chooser.menu().actions() if entry.text() == "Two boxes").trigger()
    user.waits()
    assert [gland.origin.name for gland in user.glands] == ["boxes 1"] * 2


def test_an_assistant_downloads_only_when_asked_and_never_holds_the_window(start_with, tmp_path):
    user = start_with(FIRST, slow=SLOW.format(folder=str(tmp_path), fault=""))
    user.presses("E")
    assert answers_download(user, "Cancel") == "Slow needs to download a small file."
    assert user.lids.bars.assistant.box.currentText() == "Bright ridge"
    assert not (tmp_path / "weights").exists()

    answers_download(user, "Download")
    user.clicks((110, 100))
    user.presses("X")
    user.clicks((200, 100))
    assert len(user.glands) == 4
    (tmp_path / "answer").touch()
    waits_for_the_assistant(user)
    assert [gland.number for gland in user.glands] == [1, 2, 4, 5, 6]
    assert shapely.hausdorff_distance(user.glands[-1].outline, shapely.box(105, 80, 115, 120)) < 1
    assert preferences.recall("assistant") == "slow"
    assert (tmp_path / "weights").exists()

    (tmp_path / "answer").unlink()
    user.presses("E")
    user.clicks((170, 100))
    user.presses("D")
    (tmp_path / "answer").touch()
    waits_for_the_assistant(user)
    assert len(user.glands) == 5
    assert user.told.startswith("You left")


@pytest.mark.parametrize(("fault", "cause"), [("1 / 0", "ZeroDivisionError"), ("os._exit(1)", "stopped unexpectedly")])
def test_an_assistant_that_fails_is_named_and_the_built_in_one_takes_over(start_with, tmp_path, fault, cause):
    for name in ("weights", "answer"):
        (tmp_path / name).touch()
    preferences.remember("assistant", "slow")
    user = start_with(slow=SLOW.format(folder=str(tmp_path), fault=fault))
    user.presses("X")
    user.clicks((200, 100))
    user.presses("E")
    user.clicks((200, 100))
    waits_for_the_assistant(user)
    (message,) = user.window.banner.messages
    assert message.startswith("The plugin slow")
    assert cause in message
    user.clicks((200, 120))
    assert len(user.glands) == 5


def test_a_recipe_is_offered_for_its_own_task(start_with):
    user = start_with(gentle="plugin = Plugin(1, [TrainingRecipe('gentle', 'Gently', Task.GHOSTS, print)])")
    user.presses("Ctrl+5")
    page = user.window.pages["train"]
    assert page.form.advanced.recipe.findText("Gently") == -1
    user.chooses(page.form.task, "Ghost glands")
    assert page.form.advanced.recipe.findText("Gently") == 2


def test_a_plugin_that_imports_torch_at_once_still_works_in_the_window(start_with):
    measurement = "LidMeasurement('ones', 'Ones', '', '', lambda lid: int(torch.ones(3).sum()))"
    user = start_with(heavy=f"import torch\nplugin = Plugin(1, [{measurement}])")
    assert user.reads("Ones") == "3"
    assert not user.window.banner.messages
