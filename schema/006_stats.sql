-- Teams, and what the stats show. Every table here is a function of the journal.

-- These three change in the transaction that adds a record.

CREATE TABLE teams (
  number bigint PRIMARY KEY,
  record bytea NOT NULL REFERENCES journal (hash),
  -- Without case, so that no new team takes a name that is in use.
  folded_name text COLLATE "C" NOT NULL,
  leader bytea NOT NULL,
  founder bytea NOT NULL
);
CREATE INDEX teams_by_name ON teams (folded_name);
CREATE INDEX teams_by_leader ON teams (leader);
CREATE INDEX teams_by_founder ON teams (founder);

CREATE TABLE donor_flags (
  donor bytea PRIMARY KEY,
  -- A DonorFlags.
  flags json NOT NULL
);

CREATE TABLE project_notes (
  project bytea PRIMARY KEY,
  record bytea NOT NULL REFERENCES journal (hash)
);

-- The rest follow a moment behind, in batches, so that taking a result never waits for them.
-- They start empty, and the server fills them from its journal.

CREATE TABLE stats_progress (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  position bigint NOT NULL,
  -- Counts the batches, so that a copy in memory can tell that it has missed one.
  batch bigint NOT NULL
);
INSERT INTO stats_progress VALUES (true, 0, 0);

-- What each ticket with a receipt or a verdict comes to, after hiding and cancelling.
CREATE TABLE earnings (
  ticket bytea PRIMARY KEY,
  donor bytea NOT NULL,
  host bytea NOT NULL,
  name text COLLATE "C" NOT NULL,
  team bigint NOT NULL,
  project bytea NOT NULL,
  project_name text COLLATE "C" NOT NULL,
  run bigint NOT NULL,
  clone bigint NOT NULL,
  gen bigint NOT NULL,
  issued_at bigint NOT NULL,
  at bigint NOT NULL,
  points bigint NOT NULL,
  fate text NOT NULL CHECK (fate = 'credited' OR points = 0),
  -- The collector that has it, until the origin does.
  held_by text
);
CREATE INDEX earnings_by_donor ON earnings (donor);
CREATE INDEX earnings_by_name ON earnings (name, team, at);
CREATE INDEX earnings_by_unit ON earnings (project_name, run, clone, gen);
CREATE INDEX earnings_held ON earnings (held_by) WHERE held_by IS NOT NULL;

-- Earnings whose donor's flags have changed since they were worked out.
CREATE TABLE stale_earnings (ticket bytea PRIMARY KEY);

-- Sums of the credited earnings. A day is counted from 1970, in UTC. A row with no units is removed.

DROP TABLE name_totals;
CREATE TABLE name_totals (
  name text COLLATE "C",
  team bigint,
  score bigint NOT NULL,
  units bigint NOT NULL,
  first_at bigint NOT NULL,
  last_at bigint NOT NULL,
  PRIMARY KEY (name, team)
);
CREATE INDEX members_by_first ON name_totals (team, first_at);
CREATE INDEX members_by_last ON name_totals (team, last_at);

CREATE TABLE name_days (
  name text COLLATE "C",
  team bigint,
  day bigint,
  score bigint NOT NULL,
  units bigint NOT NULL,
  PRIMARY KEY (name, day, team)
);
CREATE INDEX name_days_by_day ON name_days (day);

CREATE TABLE name_hosts (
  name text COLLATE "C",
  team bigint,
  host bytea,
  donor bytea,
  score bigint NOT NULL,
  units bigint NOT NULL,
  last_at bigint NOT NULL,
  PRIMARY KEY (name, team, host, donor)
);

CREATE TABLE name_projects (
  name text COLLATE "C",
  project_name text COLLATE "C",
  score bigint NOT NULL,
  units bigint NOT NULL,
  PRIMARY KEY (name, project_name)
);

CREATE TABLE team_days (
  team bigint,
  day bigint,
  score bigint NOT NULL,
  units bigint NOT NULL,
  PRIMARY KEY (team, day)
);

CREATE TABLE project_days (
  project bytea,
  project_name text COLLATE "C",
  day bigint,
  score bigint NOT NULL,
  units bigint NOT NULL,
  PRIMARY KEY (project, project_name, day)
);
