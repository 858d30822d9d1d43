"""Photos and sketches that belong to a scan. From here on a labelling may also move vertices."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "cast_pictures",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id", name="fk_cast_pictures_case_id")),
        sa.Column("original", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sketch", sa.Boolean(), nullable=False),
        sa.Column("outline", sa.LargeBinary(), nullable=False),
        sa.Column("making", sa.JSON(none_as_null=True)),
        sa.Column("inferred", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("case_id", "original", name="pk_cast_pictures"),
    )
