"""A study of generated lids, to try MeiboDesk on."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from meibodesk.formats.pictures.images import encode
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Eye, Lid
from meibodesk.progress import Event, Progress
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person
from meibodesk.workflows.importing.importer import import_files
from meibodesk.workflows.importing.request import Import

# By subject and visit, the share of each gland's length that is gone.
GLAND_LOSS = {
    "demo-1": {"2024-03-11": 0.15, "2025-03-17": 0.4},
    "demo-2": {"2025-03-17": 0.0},
    "demo-3": {"2025-03-18": 0.65},
}
FIRST_SEED = 9001  # models train on lids of the lowest seeds, so these are new to them


def fill_with_demo(study: Study, person: Person) -> Iterator[Event]:
    """Generates the four lids of each demo subject at each visit, and imports them undrawn."""
    lids = list(product(GLAND_LOSS, Eye, Lid))
    with tempfile.TemporaryDirectory() as scratch:
        for done, (subject, eye, lid) in enumerate(lids):
            yield Progress("Generating lids", done, len(lids))
            for day, loss in GLAND_LOSS[subject].items():
                generated = generate_lid(FIRST_SEED + done, lid, loss)  # one seed, so that visits show the same lid
                Path(scratch, f"{subject}_{day}_{eye}_{lid}.png").write_bytes(encode(generated.pixels))
        request = Import([Path(scratch)], person, device="Generated", pattern="{subject}_{date}_*")
        yield from import_files(study, request)
