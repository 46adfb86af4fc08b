CREATE TABLE verifications (
    session INTEGER NOT NULL,
    flow TEXT NOT NULL,
    effect TEXT NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (session, flow)
);
