"""Tags, blind readings that outlast their assignments, replies to comments, visits' notes, and the lab's guide."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

COPY_READINGS = """
    INSERT INTO readings (case_id, person, round, blind_start, revision_id, grade)
    SELECT assignments.case_id, assignments.person, 1, blind_start, submitted_id, grade
    FROM assignments LEFT JOIN grades ON grades.case_id = assignments.case_id AND grades.person = assignments.person
    WHERE blind_start IS NOT NULL AND submitted_id IS NOT NULL
"""


def upgrade() -> None:
    op.add_column("cases", sa.Column("tags", sa.JSON()))
    op.add_column("visits", sa.Column("note", sa.Text(), nullable=False, server_default=""))
    op.add_column("comments", sa.Column("reply_to", sa.Integer()))
    op.add_column("comments", sa.Column("for_reader", sa.Text()))
    op.create_table(
        "readings",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id", name="fk_readings_case_id")),
        sa.Column("person", sa.Text()),
        sa.Column("round", sa.Integer()),
        sa.Column("blind_start", sa.Text(), nullable=False),
        sa.Column(
            "revision_id", sa.Text(), sa.ForeignKey("revisions.id", name="fk_readings_revision_id"), nullable=False
        ),
        sa.Column("grade", sa.Integer()),
        sa.PrimaryKeyConstraint("case_id", "person", "round", name="pk_readings"),
    )
    op.execute(COPY_READINGS)
    op.create_table(
        "guide_topics",
        sa.Column("id", sa.Integer()),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id", name="fk_guide_topics_case_id")),
        sa.Column("revision_id", sa.Text(), sa.ForeignKey("revisions.id", name="fk_guide_topics_revision_id")),
        sa.Column("region", sa.JSON()),
        sa.PrimaryKeyConstraint("id", name="pk_guide_topics"),
    )
