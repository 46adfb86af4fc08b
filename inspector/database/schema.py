"""The tables as today's code uses them. A change here needs a migration; docs/database.md explains the design."""

from sqlalchemy import Boolean, Column, Index, Integer, LargeBinary, MetaData, Table, Text, text

metadata = MetaData()

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("number", Integer, nullable=False, unique=True),  # stands for it in the large tables
    Column("title", Text),
    Column("titled_at", Integer, nullable=False),  # the earliest title wins; the user's own counts as the first
    Column("origin", Text, nullable=False),
    Column("thread_id", Text, unique=True),
    Column("parent", Text),
    Column("parent_thread", Text),
    Column("cwd", Text),
    Column("config", Text),
    Column("copy", Text),  # whole or masked, if it came from an export
    Column("owner", Text),
    Column("started_at", Integer, nullable=False),
    Column("active_at", Integer, nullable=False),  # when something last happened in it
    Column("touched_at", Integer, nullable=False),  # when the user last ran or imported it; 0 for never
    Column("revision", Integer, nullable=False),
    Column("rebuilt_revision", Integer),
    Column("cell_count", Integer, nullable=False),
    Column("failed_count", Integer, nullable=False),
    Column("awaits_import", Boolean, nullable=False),
    Column("finding_errors", Integer),
    Column("finding_warnings", Integer),
    Column("reviewed_revision", Integer),
    Column("reviewed_rules", Text),  # the `RULES_VERSION` of its review
)

deleted_threads = Table(
    "deleted_threads",
    metadata,
    Column("thread", Text, primary_key=True),  # the session's own id, if it had no thread id
    Column("deleted_at", Integer, nullable=False),
    Column("pruned", Boolean, nullable=False),
    Column("active_at", Integer, nullable=False),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Integer, nullable=False),
    sqlite_with_rowid=False,
)

mocks = Table("mocks", metadata, Column("session", Text, primary_key=True), Column("body", Text, nullable=False))

verifications = Table(
    "verifications",
    metadata,
    Column("session", Integer, primary_key=True),
    Column("flow", Text, primary_key=True),  # `Flow.key`
    Column("effect", Text, nullable=False),
    Column("message", Text, nullable=False),
)

dismissals = Table(
    "dismissals",
    metadata,
    Column("session", Integer, primary_key=True),
    Column("finding", Text, primary_key=True),  # `Finding.key`
    Column("note", Text, nullable=False),
)

rebuilt_cells = Table(
    "rebuilt_cells",
    metadata,
    Column("session", Integer, primary_key=True),
    Column("cell", Integer, primary_key=True),
    Column("version", Integer, nullable=False),  # that the cell's entry had
    Column("store_effect", Text, nullable=False),
)

reviews = Table(
    "reviews",
    metadata,
    Column("session", Integer, primary_key=True),
    Column("figures", LargeBinary, nullable=False),  # what the overview needs of it, as JSON
)

sources = Table(
    "sources",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("reader", Integer, nullable=False),  # the version of the importer that its events came from
    Index("sources_by_name", "session", "name", unique=True),
)

events = Table(
    "events",
    metadata,
    Column("source", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("at", Integer, nullable=False),
    Column("type", Text, nullable=False),
    Column("fields", Text, nullable=False),
    sqlite_with_rowid=False,
)

entries = Table(
    "entries",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session", Integer, nullable=False),
    Column("key", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("cell", Integer),
    Column("listed", Boolean, nullable=False),
    Column("at", Integer, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("owner", Text),  # set until it ends
    Column("child_count", Integer, nullable=False),
    Column("fields", Text, nullable=False),
    Column("version", Integer, nullable=False, server_default=text("0")),  # of a cell: rises as its recording changes
    Index("entries_by_key", "session", "key", unique=True),
    Index("entries_in_order", "session", "cell", "listed", "at"),
    Index("entries_by_kind", "session", "kind", "cell"),
    Index("entries_unended", "owner", "session", sqlite_where=text("owner IS NOT NULL")),
)

payloads = Table(
    "payloads",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("hash", LargeBinary, nullable=False, unique=True),
    Column("codec", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

payload_uses = Table(
    "payload_uses",
    metadata,
    Column("payload", Integer, primary_key=True),
    Column("session", Integer, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("block", Integer, nullable=False),  # 0 until it is in the search index; -1 if it never will be
    Index("payload_uses_by_block", "session", "block"),
    sqlite_with_rowid=False,
)

blocks = Table(
    "blocks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session", Integer, nullable=False),
    Column("signature", LargeBinary, nullable=False),
    Index("blocks_by_session", "session"),
)

files = Table(
    "files",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("thread", Text, primary_key=True),  # as in deleted_threads, since the row outlives the session
    Column("place", Integer, nullable=False),  # of the thread in the file
    Column("size", Integer, nullable=False),
    Column("changed_ns", Integer, nullable=False),
    Column("reader", Integer, nullable=False),
    Column("clean", Boolean, nullable=False),
    Index("files_by_thread", "thread"),
)
