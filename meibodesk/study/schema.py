"""The tables. A change here needs a migration, and `SCHEMA_VERSION` must name it. Times are UTC."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    DateTime,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)
from sqlalchemy import UniqueConstraint as Unique

SCHEMA_VERSION = "0006"

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


def now() -> datetime:
    """Returns the present time as the tables store it: in UTC, with no time zone attached."""
    return datetime.now(UTC).replace(tzinfo=None)


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

# `account` is the computer's account from which they last opened the study. `login` ties them to a PostgreSQL login.
people = Table(
    "people",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("account", Text),
    Column("login", Text),
)

# A `folded_` column has the text without its letter case, to compare by. `facts` are the lab's own columns.
subjects = Table(
    "subjects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("code", Text, nullable=False),
    Column("folded_code", Text, nullable=False, unique=True),
    Column("facts", JSON, nullable=False, default={}),
)

treatments = Table(
    "treatments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("subject_id", ForeignKey("subjects.id"), nullable=False, index=True),
    Column("day", Date, nullable=False),
    Column("name", Text, nullable=False),
)

# A visit is a subject and a day. It has a row here once something is recorded about it.
visits = Table(
    "visits",
    metadata,
    Column("subject_id", ForeignKey("subjects.id"), primary_key=True),
    Column("day", Date, primary_key=True),
    Column("facts", JSON, nullable=False),
    Column("note", Text, nullable=False, server_default=""),
)

# The cameras. A picture with no scale of its own has its camera's.
devices = Table(
    "devices",
    metadata,
    Column("name", Text, primary_key=True),
    Column("mm_per_pixel", Float),
)

# `cases.Case` explains these columns. Only a picture has a width and a height, and only a scan has vertices.
cases = Table(
    "cases",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("stem", Text, nullable=False),
    Column("folded_stem", Text, nullable=False, unique=True),
    Column("original", Text, nullable=False),
    Column("fingerprint", Text, nullable=False, index=True),
    Column("width", Integer),
    Column("height", Integer),
    Column("vertices", Integer),
    Column("faces", Integer),
    Column("mm_per_unit", Float),
    Column("subject_id", ForeignKey("subjects.id"), index=True),
    Column("visit_day", Date),
    Column("device", ForeignKey("devices.name")),
    Column("mm_per_pixel", Float),
    Column("eye", Text),
    Column("lid", Text),
    Column("lid_source", Text),
    Column("clinician_grade", Integer),
    Column("chosen_at", DateTime),
    Column("excluded", Text, nullable=False, default=""),
    Column("facts", JSON, nullable=False, default={}),
    Column("added_at", DateTime, nullable=False, default=now),
    # The lids of a page share `original` and `page_name`. `box` is the left, top, right and bottom of each.
    Column("page_name", Text),
    Column("box", JSON(none_as_null=True)),
    Column("dropped", Boolean, nullable=False, server_default=false()),
    Column("quarter_turns", Integer, nullable=False, server_default="0"),
    Column("turned_by", Text),
    Column("removed_by", Text),
    Column("set_by_people", JSON(none_as_null=True)),  # the names of the details that no table may replace
    Column("tags", JSON(none_as_null=True)),
    Unique("original", "name"),
)

# `outline` is a PNG, and `inferred` has a byte for each vertex.
cast_pictures = Table(
    "cast_pictures",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("original", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("sketch", Boolean, nullable=False),
    Column("outline", LargeBinary, nullable=False),
    Column("making", JSON(none_as_null=True)),
    Column("inferred", LargeBinary),
)

# The shapes that revisions refer to, each stored once under a hash of its body.
shapes = Table(
    "shapes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

# `sequence` is the order in which they were stored. `document` names the revision's shapes by their keys.
revisions = Table(
    "revisions",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("case_id", ForeignKey("cases.id"), nullable=False, index=True),
    Column("parent_id", ForeignKey("revisions.id")),
    Column("author", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("made_at", DateTime, nullable=False),
    Column("active_seconds", Float, nullable=False),
    Column("document", JSON, nullable=False),
)

# Why a model's revision is not to be trusted. `cleared_by` is the person who has since looked at it.
doubts = Table(
    "doubts",
    metadata,
    Column("revision_id", ForeignKey("revisions.id"), primary_key=True),
    Column("reason", Text, nullable=False),
    Column("cleared_by", Text),
)

# `tip_id` is where redo leads. A head stops being live once someone else builds on it or the lead sets it aside.
heads = Table(
    "heads",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("author", Text, primary_key=True),
    Column("revision_id", ForeignKey("revisions.id")),
    Column("tip_id", ForeignKey("revisions.id")),
    Column("live", Boolean, nullable=False),
)

# The versions that nobody has open, and that stay in view until the lead has chosen.
kept_heads = Table(
    "kept_heads",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("revision_id", ForeignKey("revisions.id"), primary_key=True),
    Column("author", Text, nullable=False),
)

# Each person's own grade by eye. The one that results use is `cases.clinician_grade`.
grades = Table(
    "grades",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("person", Text, primary_key=True),
    Column("grade", Integer, nullable=False),
)

# How far each case has come. It changes with every edit, unlike the case's row in `cases`.
progress = Table(
    "progress",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("status", Text, nullable=False),
    Column("current_id", ForeignKey("revisions.id")),
    Column("predrawn_id", ForeignKey("revisions.id")),
    Column("undrawn", Boolean, nullable=False),
    Column("certainty", Float),
)

# The approved revision of each layer. Approving a layer again replaces its row.
approvals = Table(
    "approvals",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("layer", Text, primary_key=True),
    Column("revision_id", ForeignKey("revisions.id"), nullable=False),
    Column("author", Text, nullable=False),
    Column("made_at", DateTime, nullable=False, default=now),
)

assignments = Table(
    "assignments",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("person", ForeignKey("people.name"), primary_key=True),
    Column("blind_start", Text),
    Column("submitted_id", ForeignKey("revisions.id")),
    Column("open", Boolean, nullable=False),
)

# What people submitted blind. It outlasts their assignment, and `round` counts a person's readings of a case from 1.
readings = Table(
    "readings",
    metadata,
    Column("case_id", ForeignKey("cases.id"), primary_key=True),
    Column("person", Text, primary_key=True),
    Column("round", Integer, primary_key=True),
    Column("blind_start", Text, nullable=False),
    Column("revision_id", ForeignKey("revisions.id"), nullable=False),
    Column("grade", Integer),
)

# A log with a row for each time that a case was submitted, approved or returned.
reviews = Table(
    "reviews",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("case_id", ForeignKey("cases.id"), nullable=False, index=True),
    Column("revision_id", ForeignKey("revisions.id")),
    Column("author", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("made_at", DateTime, nullable=False, default=now),
    Column("active_seconds", Float, nullable=False),
)

# `reply_to` is the id of the comment that a reply is under. One `for_reader` is shown to that blind reader too.
comments = Table(
    "comments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("case_id", ForeignKey("cases.id"), nullable=False, index=True),
    Column("author", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("spot", JSON(none_as_null=True)),
    Column("resolved", Boolean, nullable=False, default=False),
    Column("made_at", DateTime, nullable=False, default=now),
    Column("reply_to", Integer),
    Column("for_reader", Text),
)

# The lab's own tracing guide. `region` is the left, top, right and bottom of what is shown of an example lid.
guide_topics = Table(
    "guide_topics",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("case_id", ForeignKey("cases.id")),
    Column("revision_id", ForeignKey("revisions.id")),
    Column("region", JSON(none_as_null=True)),
)

# `unit` is "subject" with a folded code, or "picture" with a fingerprint.
splits = Table(
    "splits",
    metadata,
    Column("unit", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("split", Text, nullable=False),
)

# The newest row of a task names its current run; no run means the shipped model.
promotions = Table(
    "promotions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("task", Text, nullable=False),
    Column("run", Text),
    Column("rollback", Boolean, nullable=False),
    Column("author", Text, nullable=False),
    Column("made_at", DateTime, nullable=False, default=now),
)

# A cache. `basis` names the revisions and the method that gave the values.
measures = Table(
    "measures",
    metadata,
    Column("basis", Text, primary_key=True),
    Column("values", JSON, nullable=False),
)
