"""Scans: how large each is, and its unit of length. Its pose is part of its labelling."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("cases", sa.Column("vertices", sa.Integer()))
    op.add_column("cases", sa.Column("faces", sa.Integer()))
    op.add_column("cases", sa.Column("mm_per_unit", sa.Float()))
    op.drop_column("cases", "pose")
