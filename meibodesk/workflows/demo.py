"""A study of generated lids, to try MeiboDesk on."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from meibodesk.formats.images import encode
from meibodesk.formats.spreadsheets import Value, write_csv
from meibodesk.lids.generated import generate_lid
from meibodesk.lids.terms import Eye, Lid
from meibodesk.progress import Event, Progress
from meibodesk.study.folder import Study
from meibodesk.study.people import Person
from meibodesk.workflows.importing import import_files
from meibodesk.workflows.requests import Import

GLAND_LOSS = {"demo-1": 0.35, "demo-2": 0.0, "demo-3": 0.65}


def fill_with_demo(study: Study, person: Person) -> Iterator[Event]:
    lids = list(product(GLAND_LOSS, Eye, Lid))
    rows: list[list[Value]] = [["image", "subject", "visit_date"]]
    with tempfile.TemporaryDirectory() as scratch:
        for done, (subject, eye, lid) in enumerate(lids):
            yield Progress("Generating lids", done, len(lids))
            name = f"{subject}_{eye}_{lid}.png"
            # Models train on the lowest seeds.
            Path(scratch, name).write_bytes(encode(generate_lid(9000 + done, lid, GLAND_LOSS[subject]).pixels))
            rows.append([name, subject, "2025-03-17"])
        write_csv(table := Path(scratch, "demo.csv"), rows)
        yield from import_files(study, Import([Path(scratch)], person, table=table, device="Generated"))
