-- Sealing old records, names that can be erased, taking turns at checks, and disk quotas.

-- Removing a record would otherwise read each of these tables whole.
ALTER TABLE results DROP CONSTRAINT results_manifest_fkey, DROP CONSTRAINT results_receipt_fkey;
ALTER TABLE ledger DROP CONSTRAINT ledger_receipt_fkey;
ALTER TABLE units DROP CONSTRAINT units_manifest_fkey;
ALTER TABLE teams DROP CONSTRAINT teams_record_fkey;
ALTER TABLE project_notes DROP CONSTRAINT project_notes_record_fkey;

ALTER TABLE journal
  -- It came from another server's journal.
  ADD is_relayed boolean NOT NULL DEFAULT false,
  -- For a ticket: who issued it, and in which week since 1970.
  ADD origin text,
  ADD week bigint;
UPDATE journal SET (origin, week) = (
  SELECT its ->> 'origin', (its ->> 'issued_at')::bigint / 604800000
  FROM (SELECT convert_from(payload, 'UTF8')::json) AS parsed (its))
  WHERE type = 'application/vnd.foldpost.ticket+json';
CREATE INDEX tickets_by_week ON journal (origin, week, ticket) WHERE week IS NOT NULL;
CREATE INDEX notes_in_order ON journal (position) WHERE type = 'application/vnd.foldpost.project-note+json';

-- Seals are part of the journal, and stay for good. Among the other entries, each would keep a page of
-- an index in use long after its neighbours had gone.
CREATE TABLE seal_entries (LIKE journal INCLUDING DEFAULTS, PRIMARY KEY (position), UNIQUE (hash));
CREATE VIEW whole_journal AS SELECT * FROM journal UNION ALL SELECT * FROM seal_entries;

-- How many entries have left the journal, so that the audit can tell them from lost ones.
CREATE TABLE journal_gaps (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  removed bigint NOT NULL DEFAULT 0
);
INSERT INTO journal_gaps DEFAULT VALUES;

CREATE TABLE seals (
  -- Of its record, in the journal.
  position bigint PRIMARY KEY,
  origin text NOT NULL,
  week bigint NOT NULL,
  first_id bytea NOT NULL,
  last_id bytea NOT NULL,
  -- Null if all of its ids end in its week.
  other_endings int[],
  segment bytea NOT NULL,
  tickets bigint NOT NULL,
  -- It is our own, and we had lost it. Recovery waits for its segment, for a day at most.
  is_awaited boolean NOT NULL,
  -- It has been compared with our own records.
  is_checked boolean NOT NULL DEFAULT false,
  -- Null until sealed_earnings has its credits.
  points bigint,
  is_pruned boolean NOT NULL DEFAULT false,
  -- What it took out of this server's counts.
  accepted bigint NOT NULL DEFAULT 0,
  lost bigint NOT NULL DEFAULT 0,
  -- Both are set while its segment cannot be had.
  sought_since bigint,
  not_before bigint NOT NULL DEFAULT 0
);
CREATE INDEX seals_by_id ON seals (week, last_id);
CREATE INDEX seals_of_undated_ids ON seals (last_id) WHERE other_endings IS NOT NULL;
CREATE INDEX seals_to_check ON seals (not_before, position) WHERE NOT is_checked;
CREATE INDEX seals_to_prune ON seals (week, position) WHERE NOT is_pruned;
CREATE INDEX seals_returned ON seals (position) WHERE is_awaited AND NOT is_pruned;

-- How far we have claimed the segments that fall to us, and which servers there were then.
CREATE TABLE segment_progress (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  position bigint NOT NULL DEFAULT 0,
  servers json NOT NULL DEFAULT '[]'
);
INSERT INTO segment_progress DEFAULT VALUES;

-- The seal that the pass has last read the files of. Null until it has read all other files.
ALTER TABLE scrub_progress ADD after_seal bigint;

-- The claims of sealed results, at 12 bytes each: 8 of a file's hash, and 4 of its ticket's id.
CREATE TABLE sealed_files (
  -- A row has those from here to the next row, in order.
  first bytea PRIMARY KEY,
  claims bytea NOT NULL
);
INSERT INTO sealed_files VALUES ('', '');

CREATE FUNCTION is_owned(file bytea) RETURNS boolean LANGUAGE sql STABLE
  RETURN EXISTS (SELECT FROM file_owners WHERE hash = file) OR (
    SELECT position(substr(file, 1, 8) IN claims) > 0 FROM sealed_files
    WHERE first <= substr(file, 1, 8) ORDER BY first DESC LIMIT 1);

-- What the aliases in tickets and teams stand for.
CREATE TABLE donor_names (
  alias text COLLATE "C" PRIMARY KEY,
  donor bytea NOT NULL,
  salt bytea NOT NULL,
  name text COLLATE "C" NOT NULL
);
CREATE INDEX names_by_donor ON donor_names (donor, name);

-- Donors whose names have come after their credit. The writer adds rows, and the stats take them.
CREATE TABLE renamed_donors (donor bytea NOT NULL);

CREATE FUNCTION is_erased(key bytea) RETURNS boolean LANGUAGE sql STABLE
  RETURN EXISTS (SELECT FROM donor_flags WHERE donor = key AND flags ->> 'erased' = 'true');

-- `signed` is an alias or, in a record of release 0.2.0 or earlier, the name itself.
CREATE FUNCTION given_name(key bytea, signed text) RETURNS text LANGUAGE sql STABLE
  RETURN coalesce(
    (SELECT name FROM donor_names WHERE alias = signed COLLATE "C"),
    CASE WHEN signed ~ '^name:[0-9a-f]{24}$' OR is_erased(key) THEN 'Anonymous' ELSE signed END);

-- An earlier release has dropped the names that newer peers sent it, so they must come again.
DELETE FROM cursors WHERE EXISTS (
  SELECT FROM journal WHERE position('name":"name:'::bytea IN payload) > 0);

-- The ledger's entries for sealed tickets. A row has those of one quarter that are alike in all else.
CREATE TABLE sealed_earnings (
  donor bytea,
  -- A hash of the next seven.
  id bytea,
  host bytea NOT NULL,
  signed_name text COLLATE "C" NOT NULL,
  team bigint NOT NULL,
  project bytea NOT NULL,
  project_name text COLLATE "C" NOT NULL,
  quarter bigint NOT NULL,
  fate text NOT NULL CHECK (fate IN ('credited', 'released', 'invalid')),
  share bigint NOT NULL,
  times bigint[] NOT NULL,
  points bigint[] NOT NULL,
  -- How the sums have them.
  name text COLLATE "C" NOT NULL,
  is_cancelled boolean NOT NULL,
  is_stale boolean NOT NULL DEFAULT false,
  PRIMARY KEY (donor, id)
);
CREATE INDEX sealed_earnings_by_name ON sealed_earnings (name, team);
CREATE INDEX sealed_earnings_stale ON sealed_earnings (donor) WHERE is_stale;

CREATE VIEW all_credits AS
  SELECT name, team, host, donor, project, project_name, at, points FROM earnings WHERE fate = 'credited'
  UNION ALL
  SELECT name, team, host, donor, project, project_name, each.at, each.points
  FROM sealed_earnings, unnest(times, points) AS each (at, points)
  WHERE fate = 'credited' AND NOT is_cancelled;

-- On the origin: the tickets of sealed units, 16 bytes for each of 64 gens. Zeros stand for none.
CREATE TABLE sealed_units (
  project bytea,
  run bigint,
  clone bigint,
  -- The gen divided by 64.
  part bigint,
  tickets bytea NOT NULL,
  units bigint NOT NULL,
  PRIMARY KEY (project, run, clone, part),
  FOREIGN KEY (project, run, clone) REFERENCES trajectories
);

CREATE FUNCTION sealed_ticket(its_project bytea, its_run bigint, its_clone bigint, gen bigint)
  RETURNS bytea LANGUAGE sql STABLE
  RETURN (SELECT nullif(nullif(substr(tickets, (gen % 64)::int * 16 + 1, 16), ''), '\x00000000000000000000000000000000')
    FROM sealed_units WHERE (project, run, clone, part) = (its_project, its_run, its_clone, gen / 64) AND gen >= 0);

CREATE FUNCTION has_units(its_project bytea) RETURNS boolean LANGUAGE sql STABLE
  RETURN EXISTS (SELECT FROM units WHERE project = its_project)
    OR EXISTS (SELECT FROM sealed_units WHERE project = its_project);

-- The unit before it has left this table, so only its place in sealed_units is known.
ALTER TABLE units DROP previous_gen, ADD follows_sealed boolean NOT NULL DEFAULT false;
ALTER TABLE units
  ADD previous_gen bigint GENERATED ALWAYS AS (CASE WHEN gen > 0 AND NOT follows_sealed THEN gen - 1 END) STORED,
  ADD FOREIGN KEY (project, run, clone, previous_gen, first_step, start_state)
    REFERENCES units (project, run, clone, gen, end_step, end_state);

-- A restored server issues nothing until it has read the segments that it had forgotten.
CREATE OR REPLACE VIEW ready_trajectories AS
  SELECT * FROM trajectories AS this
  WHERE ticket IS NULL AND step < last_step AND NOT EXISTS (
    SELECT FROM returned_tickets WHERE (project, run, clone) = (this.project, this.run, this.clone) OFFSET 0)
  AND NOT EXISTS (SELECT FROM missing_files WHERE hash = this.head OFFSET 0)
  AND NOT EXISTS (SELECT FROM seals WHERE is_awaited AND NOT is_pruned);

-- That of its ticket. Marks from before this version go with the first tickets to be sealed.
ALTER TABLE result_marks ADD week bigint NOT NULL DEFAULT 0;
CREATE INDEX marks_by_week ON result_marks (week);

-- Sealed tickets that nothing came back for. They count against the donor.
CREATE TABLE expired_counts (
  donor bytea PRIMARY KEY,
  tickets bigint NOT NULL
);

-- One row stands for all that one seal has.
ALTER TABLE single_copies ADD results bigint NOT NULL DEFAULT 1;

-- On a collector: as second_copies, but for all the results of one seal.
CREATE TABLE sealed_copies (
  seal bigint PRIMARY KEY,
  origin text NOT NULL,
  accepted_by bigint NOT NULL,
  state text NOT NULL CHECK (state IN ('wanted', 'kept', 'spare')),
  not_before bigint NOT NULL DEFAULT 0,
  results bigint NOT NULL DEFAULT 0,
  bytes bigint NOT NULL DEFAULT 0
);
CREATE INDEX sealed_copies_in_turn ON sealed_copies (origin, state, not_before);

ALTER TABLE results
  -- Of the files that it is held with. The server works out those of earlier results itself.
  ADD bytes bigint NOT NULL DEFAULT 0,
  -- No trajectory waits for its check.
  ADD is_late boolean NOT NULL DEFAULT false;
UPDATE results SET project = (
  SELECT decode(convert_from(payload, 'UTF8')::json #>> '{unit,project}', 'hex') FROM journal
  WHERE journal.ticket = results.ticket AND week IS NOT NULL) WHERE project IS NULL;
CREATE INDEX results_to_check ON results (project, is_late, greatest(accepted_at, not_before))
  WHERE settled_at IS NULL;

-- What each project's results take of the store, sealed ones included.
CREATE TABLE project_disk (
  project bytea PRIMARY KEY,
  bytes bigint NOT NULL
);

-- The most that a result of its largest run can take.
ALTER TABLE project_costs ADD result_bytes bigint;

-- Its group is at its disk quota.
ALTER TABLE project_queues ADD is_over_quota boolean NOT NULL DEFAULT false;

-- Null for the default.
ALTER TABLE budget_groups ADD disk_quota bigint, ADD credit_ceiling double precision;

-- The files that keys limited to a group have uploaded, until a project has them or they are gone.
CREATE TABLE group_uploads (
  hash bytea PRIMARY KEY,
  budget text NOT NULL,
  bytes bigint NOT NULL,
  at bigint NOT NULL
);

-- On the origin: the size of each project's inputs.
CREATE TABLE project_inputs (
  project bytea PRIMARY KEY,
  bytes bigint NOT NULL
);
INSERT INTO project_inputs
  SELECT project, sum(size) FROM (
    SELECT DISTINCT project, file ->> 'sha256', (file ->> 'size')::bigint AS size FROM runs, LATERAL (
      SELECT json_array_elements(spec -> 'inputs') UNION ALL SELECT spec -> 'topology') AS files (file)
  ) AS inputs GROUP BY project;
