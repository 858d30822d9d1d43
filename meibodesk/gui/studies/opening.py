"""Opening a study, the demo or some loose files."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from meibodesk.errors import FileError
from meibodesk.gui.core import preferences
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.studies.adding import CaseAdder
from meibodesk.gui.studies.signing_in import sign_in
from meibodesk.gui.studies.team_database import ask_for_login, use_login
from meibodesk.gui.widgets.path_field import file_filter
from meibodesk.study.database import LoginRefusedError
from meibodesk.study.folder import Study, read_marker
from meibodesk.study.terms import MARKER, is_study
from meibodesk.workflows.importing.finding import SUFFIXES
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs import requests
from meibodesk.workflows.plugins.formats import outline_suffixes

# Files that are opened without a study go into one of this name, so that no edit is ever unsaved.
DEFAULT_STUDY_NAME = "My images"


class StudyOpener:
    """Opens studies in a window. Any other files that it is given go to `adder`, to become cases."""

    def __init__(self, window: StudyWindow) -> None:
        self._window = window
        self.adder = CaseAdder(window)

    def open_study(self, folder: Path, create: bool = False, ask_who: bool = False) -> bool:
        """Opens a study in place of the current one, and returns False if the user backs out.

        With `create`, a folder that is not a study becomes one. With `ask_who`, the user is asked for their name and
        role if the study has a team, or is the one that is open already.
        """
        try:
            return self._open(folder, create=create, ask_who=ask_who)
        except LoginRefusedError as error:
            if not ask_for_login(self._window, read_marker(folder), cause=str(error)):
                return False
            return self.open_study(folder, create=create, ask_who=ask_who)
        finally:
            use_login(self._window.desk.study.marker if self._window.desk else None)

    def _open(self, folder: Path, *, create: bool, ask_who: bool) -> bool:
        window = self._window
        use_login(read_marker(folder) if is_study(folder) else None)
        study = Study.open_or_create(folder) if create else Study.open(folder)
        with ExitStack() as unless_shown:
            unless_shown.callback(study.close)
            person = sign_in(window, study, may_ask=ask_who)
            if person is None or not window.close_study():
                return False
            unless_shown.pop_all()
        preferences.remember_study(study.folder)
        preferences.remember_person(study.marker.id, person)
        window.show_study(Desk(study, person, window.jobs))
        if warning := study.network_warning():
            window.banner.add(warning)
        return True

    def reopen(self, ask_who: bool = False) -> None:
        self.open_study(self._window.open_desk.study.folder, ask_who=ask_who)

    def change_login(self) -> None:
        marker = self._window.open_desk.study.marker
        if not marker.database:
            self._window.banner.add("Only a study in a team database has logins.")
        elif ask_for_login(self._window, marker, cause="The lab lead can tie a login to your name and role."):
            self.reopen(ask_who=True)

    def open_demo(self) -> None:
        """Opens the demo study, and generates its cases the first time."""
        if not self.open_study(preferences.demo_folder(), create=True):
            return
        desk = self._window.open_desk
        if not desk.cases:
            self.adder.start(requests.Demo(desk.person))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Opens the first study among these paths, and adds the files and other folders to the open study."""
        # A study's marker file stands for the study.
        paths = [path.absolute().parent if path.name == MARKER else path.absolute() for path in paths]
        studies = [path for path in paths if is_study(path)]
        files = [path for path in paths if path not in studies]
        if studies and not self.open_study(studies[0], ask_who=True):
            return
        if files and self._ensure_a_study_is_open():
            self.adder.review_and_start(Import(files, self._window.open_desk.person))

    def _ensure_a_study_is_open(self) -> bool:
        if self._window.desk:
            return True
        return self.open_study(preferences.studies_folder() / DEFAULT_STUDY_NAME, create=True)

    def choose_files(self) -> None:
        suffixes = outline_suffixes().union(*SUFFIXES.values())
        kinds = file_filter("Images, outlines and scans", suffixes)
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open", "", kinds)
        self.open_paths([Path(name) for name in names])

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder"):
            self.open_paths([Path(name)])

    def choose_study(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a study", str(preferences.studies_folder())):
            self.open_study(Path(name), ask_who=True)

    def create_study(self) -> None:
        suggestion = preferences.studies_folder().parent / "New study"
        name, _ = QFileDialog.getSaveFileName(self._window, "New study", str(suggestion))
        if not name:
            return
        folder = Path(name)
        if is_study(folder):
            raise FileError(folder, "this is a study already; open it, or choose another name")
        self.open_study(folder, create=True)
