-- What clean-up, and recovery from a lost disk, need.

ALTER TABLE results
  -- On the origin: it came from a collector.
  ADD forwarded boolean NOT NULL DEFAULT false,
  -- On a collector: its retention has ended, and its files are no longer kept.
  ADD removed_at bigint CHECK (removed_at IS NULL OR settled_at IS NOT NULL);
CREATE INDEX results_forwards_waiting ON results (origin)
  WHERE forwarded AND settled_at IS NULL AND not_before = 0;
CREATE INDEX results_retained ON results (origin, settled_at)
  WHERE settled_at IS NOT NULL AND removed_at IS NULL;

-- Who needs each file in the blob store: a ticket or a project. The server lists the files of
-- earlier results itself, in the same transaction: a host's JSON is not for PostgreSQL to read.
CREATE TABLE file_owners (
  hash bytea,
  owner bytea,
  PRIMARY KEY (hash, owner)
);
INSERT INTO file_owners
  SELECT DISTINCT decode(file ->> 'sha256', 'hex'), project FROM runs, LATERAL (
    SELECT json_array_elements(spec -> 'inputs') UNION ALL SELECT spec -> 'topology'
  ) AS files (file);

-- Files that were found to have no owner, and when first.
CREATE TABLE orphans (
  hash bytea PRIMARY KEY,
  since bigint NOT NULL
);

-- Tickets about which our own records have come back from outside, which proves that we had lost
-- them. Each stays, and holds its trajectory still, until recovery has dealt with it.
CREATE TABLE returned_tickets (
  ticket bytea PRIMARY KEY,
  project bytea NOT NULL,
  run bigint NOT NULL,
  clone bigint NOT NULL,
  gen bigint NOT NULL,
  returned_at bigint NOT NULL,
  not_before bigint NOT NULL DEFAULT 0
);
CREATE INDEX returned_by_trajectory ON returned_tickets (project, run, clone, gen);
CREATE INDEX returned_queue ON returned_tickets (not_before, project, run, clone, gen);

CREATE INDEX losses_by_signer ON journal (signer) WHERE type = 'application/vnd.foldpost.loss+json';

CREATE VIEW ready_trajectories AS
  SELECT * FROM trajectories AS this
  WHERE ticket IS NULL AND step < last_step AND NOT EXISTS (
    SELECT FROM returned_tickets WHERE (project, run, clone) = (this.project, this.run, this.clone));
