"""Promises about the project's own files."""

import tomllib
from itertools import chain

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from installer.start import PYTHON_VERSIONS


def test_each_dependency_is_pinned_within_its_range(pytestconfig):
    root = pytestconfig.rootpath
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (root / "installer" / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if line and not line.startswith("#")]
    requirements = map(Requirement, chain(project["dependencies"], *project["optional-dependencies"].values()))
    ranges = {requirement.name: requirement.specifier for requirement in requirements}

    assert {pin.name for pin in pins} == set(ranges)
    for pin in pins:
        (exact,) = pin.specifier
        assert exact.operator == "=="
        assert exact.version in ranges[pin.name], pin.name


def test_the_package_and_its_set_up_promise_the_same_pythons(pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text("utf-8"))["project"]
    allowed = SpecifierSet(project["requires-python"]).filter(f"3.{minor}" for minor in range(100))
    assert list(allowed) == PYTHON_VERSIONS
