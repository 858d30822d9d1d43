"""Binding the actions that work on a whole study to their handlers."""

from functools import partial

from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.studies.atrophy import set_atrophy_rule
from meibodesk.gui.studies.exporting import export_drawings
from meibodesk.gui.studies.marks_dialog import MarksDialog
from meibodesk.gui.studies.opening import StudyOpener
from meibodesk.gui.studies.people_dialog import PeopleDialog
from meibodesk.gui.studies.removing import erase_subject, show_removed_cases
from meibodesk.gui.studies.scales import set_device_scales
from meibodesk.gui.studies.team_database import move_database
from meibodesk.lazy import Lazy
from meibodesk.workflows.jobs import requests


def bind_study_commands(window: StudyWindow, opener: StudyOpener) -> None:
    """Binds most of the File menu, and the Case menu's actions on the whole study. What is slow to import is `Lazy`."""
    open_restored = partial(opener.open_study, ask_who=True)
    window.commands.bind(
        window,
        open_images=opener.choose_files,
        open_folder=opener.choose_folder,
        open_study=opener.choose_study,
        new_study=opener.create_study,
        demo=opener.open_demo,
        person=partial(opener.reopen, ask_who=True),
        reconstruct=partial(_reconstruct, window),
        name_pattern=partial(Lazy(f"{__package__}.name_patterns:fill_details_from_names"), window),
        atrophy_rule=partial(set_atrophy_rule, window),
        scales=partial(set_device_scales, window),
        export=partial(export_drawings, window),
        export_selected=partial(export_drawings, window, only_selected=True),
        gland_marks=lambda: MarksDialog(window, window.open_desk).confirmed(),
        export_tables=partial(Lazy(f"{__package__}.publishing:export_tables"), window),
        snapshot=partial(Lazy(f"{__package__}.publishing:ask_to_freeze"), window),
        back_up=partial(Lazy(f"{__package__}.backups:back_up"), window),
        restore_backup=partial(Lazy(f"{__package__}.backups:restore_backup", then_open=open_restored), window),
        move=partial(move_database, window, then_reopen=opener.reopen),
        check=lambda: window.start_job(requests.Check()),
        login=opener.change_login,
        people=lambda: PeopleDialog(window, window.open_desk).confirmed(),
        removed_cases=partial(show_removed_cases, window),
        erase_subject=partial(erase_subject, window),
        predraw=opener.adder.predraw,
        screen=lambda: window.start_job(requests.Screen()),
        classify=lambda: window.start_job(requests.Classify()),
    )
    window.commands.bind_one(window, "import", opener.adder.ask_what_to_import)


def _reconstruct(window: StudyWindow) -> None:
    from meibodesk.gui.casts.dialog import ReconstructDialog  # it imports OpenGL and pyqtgraph, which are slow

    ReconstructDialog(window, window.open_desk).confirmed()
