"""The options and fixtures of the whole suite."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import platformdirs
import pytest
from hypothesis import settings

from meibodesk.cli.main import main
from meibodesk.study.folder import Study
from meibodesk.workflows.jobs.requests import Move
from tests.support import postgresql
from tests.support.lab import finish

TESTS = Path(__file__).parent
PUBLIC_DATA = Path(os.environ.get("MEIBODESK_DATA", TESTS.parents[1] / "shared" / "data"))
IMAGEJ = Path("/usr/share/java/ij.jar")

os.environ["MEIBODESK_PLUGINS"] = "none"  # so that no installed plugin changes a result
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # where the offscreen platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# The offscreen platform has no OpenGL. Another test runs that folder under Xvfb.
collect_ignore = ["opengl"] if os.environ["QT_QPA_PLATFORM"] == "offscreen" else []
collect_ignore.append("pretend_gpu")  # its files run only when they are named, in a process of their own
if os.name != "nt":
    collect_ignore.append("windows")  # `.ci/windows` runs that folder under Wine


def pytest_addoption(parser):
    parser.addoption(
        "--allow-skips",
        choices=["all", "data", "none"],
        default="all",
        help="which tests may be skipped without failing: all, only those that read the public data, or none",
    )


def pytest_itemcollected(item):
    """Marks the tests that read the public data, so that `-m data` selects them.

    A parameter that asks for the `data` fixture only as it runs is not seen here, and has to carry the mark itself.
    """
    if "data" in item.fixturenames:
        item.add_marker("data")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Turns a skip that `--allow-skips` forbids into a failure."""
    report = yield
    allowed = item.config.getoption("--allow-skips")
    may_skip = allowed == "all" or (allowed == "data" and item.get_closest_marker("data") is not None)
    if report.skipped and not may_skip:
        report.outcome = "failed"
        report.longrepr = f"This test may not be skipped: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Gives each test an empty home, so that none touches the settings or documents of whoever runs it."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("config", "data", "log", "documents"):
        monkeypatch.setattr(platformdirs, f"user_{kind}_path", lambda *_, kind=kind, **__: home / kind)
    for variable in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):  # for the processes that a test starts
        monkeypatch.setenv(variable, str(home))
    return home


@pytest.fixture(scope="session")
def data():
    """The folder of the public data sets, which are not a part of the project."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are not here; MEIBODESK_DATA can name their folder")
    return PUBLIC_DATA


@pytest.fixture
def cli(capsys):
    """A function that runs a command, and returns its exit status, its output and the lines of its stderr."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return ended.value.code, printed.out, printed.err.splitlines()

    return run


@pytest.fixture(scope="session")
def imagej_measures():
    """A function that returns the names and areas that the real ImageJ finds, for pairs of an image and a ROI set."""
    if not IMAGEJ.is_file() or not shutil.which("javac"):
        pytest.skip("ImageJ is not installed: apt-get install libij-java default-jdk-headless")

    def measure(*paths):
        program = TESTS / "formats" / "MeasureRois.java"
        command = ["java", "-Djava.awt.headless=true", "-cp", IMAGEJ, program, *paths]
        printed = subprocess.run(command, check=True, capture_output=True, text=True, errors="replace").stdout
        rows = [line.split("\t") for line in printed.splitlines() if "\t" in line]
        return [(row[0], int(row[1])) for row in rows]

    return measure


@pytest.fixture(scope="session")
def server():
    """A running PostgreSQL server."""
    if port := os.environ.get("MEIBODESK_TEST_PORT"):  # of the one that `.ci/windows` starts outside Wine
        yield postgresql.RunningServer(int(port))
        return
    programs = postgresql.find_programs()
    if programs is None:
        pytest.skip("PostgreSQL is not installed")
    # Not pytest's temporary folder, which the server's user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        server = postgresql.Server(programs, Path(folder))
        server.start()
        yield server
        server.stop()


@pytest.fixture
def study(tmp_path):
    """An empty study on SQLite."""
    with Study.open_or_create(tmp_path / "study") as study:
        yield study


@pytest.fixture
def team_study(study, server):
    """An empty study on PostgreSQL."""
    finish(study, Move(server.new_database()))
    with Study.open(study.folder) as moved:
        yield moved


@pytest.fixture(params=["study", "team_study"], ids=["sqlite", "postgresql"])
def any_study(request):
    """An empty study, on each kind of database in turn."""
    return request.getfixturevalue(request.param)
