-- Second copies, healing files, and changes that go in steps.

-- On the origin: results that no other server, and no backup, is known to have.
CREATE TABLE single_copies (
  ticket bytea PRIMARY KEY,
  since bigint NOT NULL
);
INSERT INTO single_copies SELECT ticket, accepted_at FROM results JOIN units USING (ticket) WHERE NOT forwarded;
CREATE INDEX single_copies_by_age ON single_copies (since);

-- On a collector: the results that their origin has, and that it should keep too.
CREATE TABLE second_copies (
  ticket bytea PRIMARY KEY,
  origin text NOT NULL,
  -- By the origin.
  accepted_at bigint NOT NULL,
  -- A spare one is of no use, or is in a backup, and is about to be removed.
  state text NOT NULL CHECK (state IN ('wanted', 'kept', 'spare')),
  not_before bigint NOT NULL DEFAULT 0,
  bytes bigint NOT NULL DEFAULT 0
);
CREATE INDEX second_copies_in_turn ON second_copies (origin, state, not_before, accepted_at);

-- How far second_copies follows the journal, and which collectors shared the work then.
CREATE TABLE copy_progress (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  position bigint NOT NULL DEFAULT 0,
  collectors json NOT NULL DEFAULT '[]'
);
INSERT INTO copy_progress DEFAULT VALUES;

-- On a collector: it was fetched from its origin.
ALTER TABLE results ADD is_copy boolean NOT NULL DEFAULT false;

-- Files that have an owner, and are missing or damaged.
CREATE TABLE missing_files (
  hash bytea PRIMARY KEY,
  since bigint NOT NULL,
  -- Zero until a search for it has failed.
  not_before bigint NOT NULL DEFAULT 0
);
CREATE INDEX missing_files_in_turn ON missing_files (not_before);

CREATE OR REPLACE VIEW ready_trajectories AS
  SELECT * FROM trajectories AS this
  WHERE ticket IS NULL AND step < last_step AND NOT EXISTS (
    SELECT FROM returned_tickets WHERE (project, run, clone) = (this.project, this.run, this.clone))
  AND NOT EXISTS (SELECT FROM missing_files WHERE hash = this.head);

CREATE TABLE scrub_progress (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- Null before the first start.
  began_at bigint,
  -- The last hash that the pass has read. Null between passes.
  after bytea
);
INSERT INTO scrub_progress DEFAULT VALUES;

-- When a search for its result first failed.
ALTER TABLE returned_tickets ADD sought_since bigint;

-- The peer's clock and ours, when we took that page.
ALTER TABLE cursors ADD their_time bigint, ADD our_time bigint;

ALTER TABLE runs ADD clones bigint;
UPDATE runs SET clones = (SELECT max(clone) + 1 FROM trajectories WHERE (project, run) = (runs.project, runs.run));

-- What is still to be done to a project's trajectories, in order.
CREATE TABLE trajectory_changes (
  project bytea,
  position bigint GENERATED ALWAYS AS IDENTITY,
  -- A TrajectoryEdit, for the clones that it has yet to reach.
  edit json NOT NULL,
  PRIMARY KEY (project, position)
);

ALTER TABLE project_queues
  -- The most tickets that a new project may have out. Null for no limit.
  ADD width bigint,
  ADD widened_at bigint NOT NULL DEFAULT 0;

-- Has a row until what staff did before this version has been put in the journal.
CREATE TABLE unrecorded_changes (only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row));
INSERT INTO unrecorded_changes SELECT true
  WHERE EXISTS (SELECT FROM projects) OR EXISTS (SELECT FROM budget_groups) OR EXISTS (SELECT FROM drains);
