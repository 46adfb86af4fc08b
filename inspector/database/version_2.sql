CREATE TABLE verifications (
    session INTEGER NOT NULL,
    flow TEXT NOT NULL,
    effect TEXT NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (session, flow)
);
-- Results are recovered and findings are made by other rules, so what format 1 derived is out of date.
UPDATE sessions SET rebuilt_revision = NULL, reviewed_revision = NULL;
