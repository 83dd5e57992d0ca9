-- What every server keeps. Times are milliseconds since 1970, as in the records.

-- Stops two servers from sharing one database by mistake.
CREATE TABLE identity (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  server text NOT NULL,
  root_key bytea NOT NULL
);

-- Every record that this server has verified, once, in commit order.
CREATE TABLE journal (
  position bigint PRIMARY KEY,
  -- SHA-256 of the previous entry's chain and this entry's hash: what a follower's cursor holds.
  chain bytea NOT NULL,
  hash bytea NOT NULL UNIQUE,
  type text NOT NULL,
  signer bytea NOT NULL,
  ticket bytea,
  payload bytea NOT NULL,
  signature bytea NOT NULL
);
CREATE INDEX journal_by_ticket ON journal (ticket);
CREATE UNIQUE INDEX one_ticket_for_an_id ON journal (ticket)
  WHERE type = 'application/vnd.foldpost.ticket+json';

-- How far we have followed each peer's journal.
CREATE TABLE cursors (
  peer text PRIMARY KEY,
  position bigint NOT NULL,
  chain bytea NOT NULL
);

-- Results whose files are in our blob store. Until it is settled, a result is in a queue: for
-- forwarding on a collector, and for its verdict on the origin.
CREATE TABLE results (
  ticket bytea PRIMARY KEY,
  origin text NOT NULL,
  manifest bytea NOT NULL REFERENCES journal (hash),
  receipt bytea NOT NULL REFERENCES journal (hash),
  accepted_at bigint NOT NULL,
  not_before bigint NOT NULL DEFAULT 0,
  settled_at bigint
);
CREATE INDEX results_queue ON results (origin, greatest(accepted_at, not_before))
  WHERE settled_at IS NULL;

-- The next three tables are a function of the journal.

CREATE TABLE ledger (
  ticket bytea PRIMARY KEY,
  -- Null for an invalid result.
  receipt bytea REFERENCES journal (hash),
  at bigint NOT NULL,
  steps bigint NOT NULL CHECK (steps >= 0),
  points bigint NOT NULL CHECK (points >= 0),
  name text COLLATE "C" NOT NULL,
  team bigint NOT NULL,
  donor bytea NOT NULL,
  -- Millionths of a full unit.
  share bigint NOT NULL,
  CHECK (receipt IS NOT NULL OR (steps = 0 AND points = 0))
);

CREATE TABLE name_totals (
  name text COLLATE "C",
  team bigint,
  score bigint NOT NULL,
  units bigint NOT NULL,
  PRIMARY KEY (name, team)
);

CREATE TABLE donor_totals (
  donor bytea PRIMARY KEY,
  good_share bigint NOT NULL,
  invalid bigint NOT NULL
);
