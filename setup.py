"""Adds the manual to the wheel, laid out as it is here, so that its links hold. The rest is in pyproject.toml."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

MANUAL = ("README.md", "docs/**/*.*", "plugins/README.md", "plugins/*/README.md")


class BuildWithManual(build_py):
    def run(self) -> None:
        super().run()
        for page in (path for pattern in MANUAL for path in Path().glob(pattern)):
            target = Path(self.build_lib, "meibodesk", page)
            self.mkpath(str(target.parent))
            self.copy_file(str(page), str(target))


setup(cmdclass={"build_py": BuildWithManual})
