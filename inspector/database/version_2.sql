CREATE TABLE verifications (
    session INTEGER NOT NULL,
    flow TEXT NOT NULL,
    effect TEXT NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (session, flow)
);
CREATE TABLE dismissals (
    session INTEGER NOT NULL,
    finding TEXT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (session, finding)
);
CREATE TABLE rebuilt_cells (
    session INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    version INTEGER NOT NULL,
    store_effect TEXT NOT NULL,
    PRIMARY KEY (session, cell)
);
ALTER TABLE entries ADD COLUMN version INTEGER DEFAULT 0 NOT NULL;
CREATE TABLE reviews (
    session INTEGER NOT NULL,
    figures BLOB NOT NULL,
    PRIMARY KEY (session)
);
ALTER TABLE sessions ADD COLUMN reviewed_rules TEXT;
-- Results are recovered and findings are made by other rules, so what format 1 derived is out of date.
UPDATE sessions SET rebuilt_revision = NULL, reviewed_revision = NULL;
