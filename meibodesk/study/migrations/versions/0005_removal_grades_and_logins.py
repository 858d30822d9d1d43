"""Removed cases, versions that no author has open, each person's grade, and people's accounts and logins."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("cases", sa.Column("removed_by", sa.Text()))
    op.add_column("cases", sa.Column("set_by_people", sa.JSON()))
    op.add_column("people", sa.Column("account", sa.Text()))
    op.add_column("people", sa.Column("login", sa.Text()))
    op.create_table(
        "kept_heads",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id", name="fk_kept_heads_case_id")),
        sa.Column("revision_id", sa.Text(), sa.ForeignKey("revisions.id", name="fk_kept_heads_revision_id")),
        sa.Column("author", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("case_id", "revision_id", name="pk_kept_heads"),
    )
    op.create_table(
        "grades",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id", name="fk_grades_case_id")),
        sa.Column("person", sa.Text()),
        sa.Column("grade", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("case_id", "person", name="pk_grades"),
    )
