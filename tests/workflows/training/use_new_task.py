"""Chooses the task brightness on the Train page, and then trains it by command. Prints a line of JSON for each.

`test_tasks.py` runs this with the folder of a study, on a copy of MeiboDesk that has the task.
"""

import json
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from meibodesk.cli.main import main
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.jobs import Jobs
from meibodesk.gui.training.train_page import TrainPage
from meibodesk.study.folder import Study
from meibodesk.study.terms import computer_user

folder = Path(sys.argv[1])
application = QApplication([])
with Study.open(folder) as study:
    page = TrainPage(Desk(study, computer_user(), Jobs(application)))
    page.form.task.setCurrentText("Bright or dark")
    page.refresh()
    recipes = page.form.advanced.recipe
    shown = {
        "recipes": [recipes.itemText(index) for index in range(1, recipes.count())],
        "models": list(page.models.usable()),
        "timed": page.form.minutes.isVisibleTo(page),
        "imported torch": "torch" in sys.modules,
    }
print(json.dumps(shown))

main(["train", str(folder), "--task", "brightness", "--json"])
