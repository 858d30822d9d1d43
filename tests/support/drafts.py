"""Reconstructing jaws from pictures, as the window does."""

from meibodesk.workflows.jobs.requests import JawPicture, Reconstruct
from meibodesk.workflows.scans.drafts import DraftJaw
from tests.support.lab import finish


def draft_of(study, *paths, **options):
    request = Reconstruct(tuple(JawPicture(path) for path in paths), **options)
    return DraftJaw.read(finish(study, request).path)
