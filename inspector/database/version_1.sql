CREATE TABLE sessions (
    id TEXT NOT NULL,
    number INTEGER NOT NULL,
    title TEXT,
    titled_at INTEGER NOT NULL,
    origin TEXT NOT NULL,
    thread_id TEXT,
    parent TEXT,
    parent_thread TEXT,
    cwd TEXT,
    config TEXT,
    copy TEXT,
    owner TEXT,
    started_at INTEGER NOT NULL,
    active_at INTEGER NOT NULL,
    touched_at INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    rebuilt_revision INTEGER,
    cell_count INTEGER NOT NULL,
    failed_count INTEGER NOT NULL,
    awaits_import BOOLEAN NOT NULL,
    finding_errors INTEGER,
    finding_warnings INTEGER,
    reviewed_revision INTEGER,
    PRIMARY KEY (id),
    UNIQUE (number),
    UNIQUE (thread_id)
);

CREATE TABLE deleted_threads (
    thread TEXT NOT NULL,
    deleted_at INTEGER NOT NULL,
    pruned BOOLEAN NOT NULL,
    active_at INTEGER NOT NULL,
    PRIMARY KEY (thread)
);

CREATE TABLE counters (
    name TEXT NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (name)
) WITHOUT ROWID;

CREATE TABLE mocks (
    session TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session)
);

CREATE TABLE sources (
    id INTEGER NOT NULL,
    session INTEGER NOT NULL,
    name TEXT NOT NULL,
    rank INTEGER NOT NULL,
    reader INTEGER NOT NULL,
    PRIMARY KEY (id)
);

CREATE UNIQUE INDEX sources_by_name ON sources (session, name);

CREATE TABLE events (
    source INTEGER NOT NULL,
    position INTEGER NOT NULL,
    part INTEGER NOT NULL,
    at INTEGER NOT NULL,
    type TEXT NOT NULL,
    fields TEXT NOT NULL,
    PRIMARY KEY (source, position, part)
) WITHOUT ROWID;

CREATE TABLE entries (
    id INTEGER NOT NULL,
    session INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    kind TEXT NOT NULL,
    cell INTEGER,
    listed BOOLEAN NOT NULL,
    at INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    owner TEXT,
    child_count INTEGER NOT NULL,
    fields TEXT NOT NULL,
    PRIMARY KEY (id)
);

CREATE UNIQUE INDEX entries_by_key ON entries (session, "key");

CREATE INDEX entries_by_kind ON entries (session, kind, cell);

CREATE INDEX entries_in_order ON entries (session, cell, listed, at);

CREATE INDEX entries_unended ON entries (owner, session) WHERE owner IS NOT NULL;

CREATE TABLE payloads (
    id INTEGER NOT NULL,
    hash BLOB NOT NULL,
    codec TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (id),
    UNIQUE (hash)
);

CREATE TABLE payload_uses (
    payload INTEGER NOT NULL,
    session INTEGER NOT NULL,
    size INTEGER NOT NULL,
    block INTEGER NOT NULL,
    PRIMARY KEY (payload, session)
) WITHOUT ROWID;

CREATE INDEX payload_uses_by_block ON payload_uses (session, block);

CREATE TABLE blocks (
    id INTEGER NOT NULL,
    session INTEGER NOT NULL,
    signature BLOB NOT NULL,
    PRIMARY KEY (id)
);

CREATE INDEX blocks_by_session ON blocks (session);

CREATE TABLE files (
    path BLOB NOT NULL,
    thread TEXT NOT NULL,
    place INTEGER NOT NULL,
    size INTEGER NOT NULL,
    changed_ns INTEGER NOT NULL,
    reader INTEGER NOT NULL,
    clean BOOLEAN NOT NULL,
    PRIMARY KEY (path, thread)
);

CREATE INDEX files_by_thread ON files (thread);
