-- What a work server keeps. On a collector these tables stay empty.

CREATE TABLE projects (
  id bytea PRIMARY KEY,
  name text NOT NULL UNIQUE,
  added_at bigint NOT NULL,
  -- A ProjectSettings.
  settings json NOT NULL,
  -- Units that failed on their host or were judged invalid, and why the latest did.
  units_failed bigint NOT NULL DEFAULT 0,
  last_failure text
);

CREATE TABLE runs (
  project bytea REFERENCES projects,
  run bigint,
  -- A RunSpec.
  spec json NOT NULL,
  PRIMARY KEY (project, run)
);

-- The head of each trajectory: the gen, step and state that its next unit starts from.
CREATE TABLE trajectories (
  project bytea,
  run bigint,
  clone bigint,
  gen bigint NOT NULL DEFAULT 0,
  step bigint NOT NULL DEFAULT 0,
  last_step bigint NOT NULL CHECK (step <= last_step),
  head bytea NOT NULL,
  head_size bigint NOT NULL,
  -- The ticket that has it until reissue_at. With reissue_at alone, a ticket has timed out.
  ticket bytea,
  reissue_at bigint CHECK (ticket IS NULL OR reissue_at IS NOT NULL),
  PRIMARY KEY (project, run, clone),
  FOREIGN KEY (project, run) REFERENCES runs
);
CREATE INDEX trajectories_ready ON trajectories (project, step, run, clone)
  WHERE ticket IS NULL AND step < last_step;
CREATE INDEX trajectories_out ON trajectories (reissue_at) WHERE ticket IS NOT NULL;

-- Our tickets that nothing has come back for. Expired ones stay: they count against the donor.
CREATE TABLE open_tickets (
  id bytea PRIMARY KEY,
  host bytea NOT NULL,
  request bytea NOT NULL,
  donor bytea NOT NULL,
  timeout_at bigint NOT NULL,
  deadline_at bigint NOT NULL,
  expired boolean NOT NULL DEFAULT false
);
CREATE INDEX open_tickets_by_request ON open_tickets (host, request);
CREATE INDEX open_tickets_by_deadline ON open_tickets (deadline_at) WHERE NOT expired;
CREATE INDEX expired_tickets_by_donor ON open_tickets (donor) WHERE expired;

-- The results that were used. The primary key forbids a fork; the reference to the unit before,
-- which must end at this one's step and state, forbids a gap.
CREATE TABLE units (
  project bytea,
  run bigint,
  clone bigint,
  gen bigint CHECK (gen >= 0),
  previous_gen bigint GENERATED ALWAYS AS (nullif(gen - 1, -1)) STORED,
  ticket bytea NOT NULL UNIQUE,
  manifest bytea NOT NULL REFERENCES journal (hash),
  first_step bigint NOT NULL CHECK ((gen = 0) = (first_step = 0)),
  end_step bigint NOT NULL CHECK (end_step > first_step),
  start_state bytea NOT NULL,
  end_state bytea NOT NULL,
  PRIMARY KEY (project, run, clone, gen),
  UNIQUE (project, run, clone, gen, end_step, end_state),
  FOREIGN KEY (project, run, clone) REFERENCES trajectories,
  FOREIGN KEY (project, run, clone, previous_gen, first_step, start_state)
    REFERENCES units (project, run, clone, gen, end_step, end_state)
);
