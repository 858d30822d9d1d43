"""What one user's computer remembers between starts, and where it keeps their own studies."""

from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

from meibodesk.study.terms import Person, Role

MAX_RECENT_STUDIES = 8
# In place of a study's id, this names the settings from whichever study was opened last.
ANY_STUDY = "any"


def _settings() -> QSettings:
    path = platformdirs.user_config_path("MeiboDesk", appauthor=False) / "settings.ini"
    return QSettings(str(path), QSettings.Format.IniFormat)


def recall(name: str, default: str = "") -> str:
    """Returns a setting."""
    return str(_settings().value(name, default))


def remember(name: str, value: str | None) -> None:
    """Stores a setting. None removes it, and every setting whose name begins with it and a slash."""
    if value is None:
        _settings().remove(name)
    else:
        _settings().setValue(name, value)


def recent_studies() -> list[Path]:
    """Returns the folders of the studies that were opened last, the latest first."""
    return [Path(line) for line in recall("studies").splitlines()]


def remember_study(folder: Path) -> None:
    earlier = [recent for recent in recent_studies() if recent != folder]
    folders = [folder, *earlier][:MAX_RECENT_STUDIES]
    remember("studies", "\n".join(map(str, folders)))


def last_person(study_id: str = ANY_STUDY) -> Person | None:
    """Returns who last opened a study on this computer, if anyone has."""
    name = recall(f"{study_id}/name")
    role = recall(f"{study_id}/role")
    if name and role in list(Role):
        return Person(name, Role(role))
    return None


def remember_person(study_id: str, person: Person) -> None:
    for key in (study_id, ANY_STUDY):
        remember(f"{key}/name", person.name)
        remember(f"{key}/role", person.role.value)


def last_login(study_id: str) -> str:
    """Returns the database login that this computer's user has given for a study. It is empty if they gave none."""
    return recall(f"{study_id}/login")


def remember_login(study_id: str, login: str) -> None:
    remember(f"{study_id}/login", login or None)


def last_case(study_id: str) -> int | None:
    """Returns the id of the case that was open when a study was last closed, if one was."""
    stored = recall(f"{study_id}/case")
    return int(stored) if stored else None


def remember_case(study_id: str, case_id: int | None) -> None:
    remember(f"{study_id}/case", str(case_id or ""))


def device() -> str:
    """Returns where the user wants the models to run: "auto" or "cpu"."""
    return "cpu" if recall("device") == "cpu" else "auto"


def studies_folder() -> Path:
    """Returns the folder for the user's own studies, under their documents."""
    return platformdirs.user_documents_path() / "MeiboDesk"


def demo_folder() -> Path:
    """Returns the folder of the demo study."""
    return platformdirs.user_data_path("MeiboDesk", appauthor=False) / "Demo"


def reports_folder() -> Path:
    """Returns the folder that reports are saved in."""
    return Path(recall("reports") or studies_folder() / "Reports")


def watch_ledger(study_id: str) -> Path:
    """Returns the file that remembers which pictures in a study's watched folder are not new."""
    return platformdirs.user_data_path("MeiboDesk", appauthor=False) / "Watched" / f"{study_id}.txt"
