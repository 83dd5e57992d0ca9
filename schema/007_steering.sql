-- Steering, validating and archiving a work server's projects.

-- A halted trajectory's last_step is its step, so that nothing takes it for ready.
ALTER TABLE trajectories
  ADD halted text CHECK (halted IN ('stopped', 'set_aside')),
  -- Where it is to end once it is restarted.
  ADD planned_step bigint CHECK ((planned_step IS NULL) = (halted IS NULL)),
  -- This gen draws new velocities, as gen 0 does.
  ADD redraw_gen bigint;

CREATE OR REPLACE VIEW ready_trajectories AS
  SELECT * FROM trajectories AS this
  WHERE ticket IS NULL AND step < last_step AND NOT EXISTS (
    SELECT FROM returned_tickets WHERE (project, run, clone) = (this.project, this.run, this.clone));

ALTER TABLE units
  -- Null for one from before this version.
  ADD used_at bigint,
  ADD energy_checked boolean NOT NULL DEFAULT false;
CREATE INDEX units_by_time ON units (project, used_at);

-- Units that failed on their host, or were judged invalid.
CREATE TABLE failed_units (
  ticket bytea PRIMARY KEY,
  project bytea NOT NULL,
  run bigint NOT NULL,
  clone bigint NOT NULL,
  gen bigint NOT NULL,
  donor bytea NOT NULL,
  good_standing boolean NOT NULL,
  invalid boolean NOT NULL,
  -- Its trajectory was set aside, so it is not held against its donor.
  excused boolean NOT NULL DEFAULT false,
  at bigint NOT NULL,
  -- A FailedUnit.
  report json NOT NULL
);
CREATE INDEX failed_by_trajectory ON failed_units (project, run, clone, at);
CREATE INDEX excused_by_donor ON failed_units (donor) WHERE excused AND invalid;

-- How many of a device's results have passed a full check since its last invalid one.
CREATE TABLE device_checks (
  host bytea,
  device text,
  passed bigint NOT NULL,
  PRIMARY KEY (host, device)
);

-- What valid results looked like, so that a copy of one is noticed.
CREATE TABLE result_marks (
  mark bytea PRIMARY KEY,
  project bytea NOT NULL,
  run bigint NOT NULL,
  clone bigint NOT NULL,
  step bigint NOT NULL
);

-- The files of used results that have been exported, and removed from here.
CREATE TABLE archived_files (
  ticket bytea,
  name text,
  PRIMARY KEY (ticket, name)
);
