"""The real manual has no broken link, and its commands work as they are written."""

import re
import shlex
import shutil
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from meibodesk import manual
from meibodesk.cli.commands import load_commands
from meibodesk.lids.geometry.raster import rasterise
from meibodesk.study.folder import Study
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw
from tests.support import practice_files
from tests.support.lab import LEAD, editor_of, every_case, finish, save
from tests.support.synthetic_jaws import lifelike_jaw, save_scan
from tests.workflows.training.conftest import few_examples, few_subjects  # noqa: F401

SUBJECTS = 4
JAWS = 6
COMMAND_LINE = re.compile(r"^ {4,}meibodesk (.*)$", re.MULTILINE)
COMMAND_IN_TEXT = re.compile(r"`meibodesk ([a-z][^`]*)`")
# It would download gigabytes. `tests/workflows/installing` runs it against a stand-in.
NOT_RUN = {"install-cuda"}


def commands_of(path):
    commands = [shlex.split(line, comments=True) for line in COMMAND_LINE.findall(path.read_text("utf-8"))]
    return [command for command in commands if command[0] not in NOT_RUN]


@pytest.fixture(scope="module")
def practice_folder(tmp_path_factory):
    """A folder with every file that the manual's commands name, and a study of approved lids and jaws."""
    folder = tmp_path_factory.mktemp("practice")
    practice_files.save_cohort(folder, SUBJECTS)
    practice_files.save_visit(folder / "patient", "2025-03-17", loss=0.3)
    practice_files.save_fiji_project(folder / "traced", count=1)
    practice_files.save_jaw(folder)
    save_scan(folder / "later.ply", lifelike_jaw(without=(25,))[0].scaled(1.002))
    rows = ["image,subject,arch_form"]
    for seed in range(1, 1 + JAWS):
        (folder / "scans").mkdir(exist_ok=True)
        save_scan(folder / "scans" / f"{seed}.ply", *lifelike_jaw(seed))
        rows.append(f"{seed}.ply,J{seed},{('ovoid', 'square')[seed % 2]}")
    (folder / "jaws.csv").write_text("\n".join(rows))
    shutil.copytree(folder / "scans", folder / "meshes", ignore=shutil.ignore_patterns("*.json"))

    with Study.open_or_create(folder / "study") as study:
        finish(study, Import([folder / "lids"], LEAD, table=folder / "subjects.csv"))
        finish(study, Predraw())
        for case in every_case(study):
            editor = editor_of(study, LEAD, case.id)
            editor.approve()
            glands = [gland.outline for gland in editor.annotation.glands]
            classes = rasterise([editor.annotation.eyelid], case.size).astype(np.uint8)
            classes[rasterise(glands, case.size)] = 2
            save(folder / "classes" / case.name, classes)
        finish(study, Import([folder / "scans"], LEAD, table=folder / "jaws.csv", approve=True))
        finish(study, Import([folder / "jaw.ply"], LEAD))
    return folder


@pytest.mark.parametrize("page", [page.path for page in manual.pages() if commands_of(page.path)], ids=lambda p: p.stem)
def test_the_commands_of_a_page_succeed_in_order(page, practice_folder, cli, tmp_path, monkeypatch, request):
    for fixture in ("few_subjects", "few_examples"):
        request.getfixturevalue(fixture)
    an_hour_a_step = SimpleNamespace(monotonic=count(step=3600).__next__)
    monkeypatch.setattr("meibodesk.models.trainer.time", an_hour_a_step)
    monkeypatch.chdir(shutil.copytree(practice_folder, tmp_path / "practice"))
    for command in commands_of(page):
        status, _, errors = cli(*command)
        assert status == 0, (command, errors)


def test_each_command_that_a_sentence_names_exists_with_its_options():
    everything = load_commands("")
    checked = 0
    for page in manual.pages():
        for text in COMMAND_IN_TEXT.findall(page.path.read_text("utf-8")):
            name, *words = text.split()
            command = everything.commands[name]
            if words and words[0] in getattr(command, "commands", {}):
                command = command.commands[words[0]]
            options = {option for parameter in command.params for option in parameter.opts}
            assert {word for word in words if word.startswith("--")} <= options, (page.path.name, text)
            checked += 1
    assert checked > 15


def test_every_picture_is_shown_on_a_page():
    shown = {page.target(link) for page in manual.pages() for link in page.links}
    assert set(manual.front_page().with_name("docs").glob("pictures/*")) <= shown


def test_every_link_of_the_manual_leads_somewhere():
    checked = 0
    for page in manual.pages():
        for link in page.links:
            target = page.target(link)
            if target is None:  # It is on the web.
                continue
            assert target.exists(), (page.path.name, link)
            _, _, anchor = link.partition("#")
            if anchor:
                assert anchor in manual.read_page(target).anchors, (page.path.name, link)
            checked += 1
    assert checked > 20
