-- Budgets, and what scheduling by them needs. Work is in reference seconds.

CREATE TABLE budget_groups (
  name text PRIMARY KEY,
  parent text REFERENCES budget_groups,
  shares double precision NOT NULL DEFAULT 1 CHECK (shares > 0),
  -- Each is a Portion.
  floor json NOT NULL DEFAULT '{}',
  cap json NOT NULL DEFAULT '{}'
);
INSERT INTO budget_groups (name) SELECT DISTINCT settings ->> 'budget' FROM projects;

-- The sliding window. An account is a group's name, '(unbudgeted)' or '(fleet)'.
CREATE TABLE budget_hours (
  hour bigint,
  account text,
  -- These three change in the transaction of a receipt or a verdict.
  accepted double precision NOT NULL DEFAULT 0,
  useful double precision NOT NULL DEFAULT 0,
  wasted double precision NOT NULL DEFAULT 0,
  -- A Tally.
  tally json,
  PRIMARY KEY (hour, account)
);

-- The work in progress that the tallies included when they were last saved.
CREATE TABLE budget_progress (
  account text PRIMARY KEY,
  work double precision NOT NULL
);

-- What each result in the window has added to its hour, so that a later record can correct it.
CREATE TABLE charges (
  ticket bytea PRIMARY KEY,
  hour bigint NOT NULL,
  account text NOT NULL,
  step_cost double precision NOT NULL,
  accepted double precision NOT NULL,
  useful double precision NOT NULL,
  wasted double precision NOT NULL
);
CREATE INDEX charges_by_hour ON charges (hour);

-- A row is made when the scheduler first meets the project.
CREATE TABLE project_costs (
  project bytea PRIMARY KEY REFERENCES projects,
  -- The atoms of its largest run, and what a unit of its smallest can take of a host.
  atoms bigint NOT NULL,
  transfer_bytes bigint NOT NULL,
  disk_bytes bigint NOT NULL,
  -- A StepCost.
  cost json NOT NULL
);

-- Each project's count of unfinished trajectories with no ticket, and with one.
CREATE TABLE project_queues (
  project bytea PRIMARY KEY REFERENCES projects,
  ready bigint NOT NULL,
  out bigint NOT NULL,
  -- A debug project that has failed too often.
  given_up boolean NOT NULL DEFAULT false
);
INSERT INTO project_queues
  SELECT project, count(*) FILTER (WHERE ticket IS NULL AND step < last_step), count(ticket)
  FROM trajectories GROUP BY project;

CREATE FUNCTION count_queues() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP <> 'DELETE' THEN
    INSERT INTO project_queues AS queue
      SELECT project, count(*) FILTER (WHERE ticket IS NULL AND step < last_step), count(ticket)
      FROM rows_after GROUP BY project
    ON CONFLICT (project) DO UPDATE
      SET ready = queue.ready + excluded.ready, out = queue.out + excluded.out;
  END IF;
  IF TG_OP <> 'INSERT' THEN
    INSERT INTO project_queues AS queue
      SELECT project, -count(*) FILTER (WHERE ticket IS NULL AND step < last_step), -count(ticket)
      FROM rows_before GROUP BY project
    ON CONFLICT (project) DO UPDATE
      SET ready = queue.ready + excluded.ready, out = queue.out + excluded.out;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER count_added AFTER INSERT ON trajectories REFERENCING NEW TABLE AS rows_after
  FOR EACH STATEMENT EXECUTE FUNCTION count_queues();
CREATE TRIGGER count_changed AFTER UPDATE ON trajectories
  REFERENCING OLD TABLE AS rows_before NEW TABLE AS rows_after
  FOR EACH STATEMENT EXECUTE FUNCTION count_queues();
CREATE TRIGGER count_removed AFTER DELETE ON trajectories REFERENCING OLD TABLE AS rows_before
  FOR EACH STATEMENT EXECUTE FUNCTION count_queues();

-- The hash of its system, by which a host says that it has it.
ALTER TABLE runs ADD system bytea;
UPDATE runs SET system = (
  SELECT decode(file ->> 'sha256', 'hex') FROM json_array_elements(spec -> 'inputs') AS files (file)
  WHERE file ->> 'name' = 'system' LIMIT 1);
CREATE INDEX runs_by_system ON runs (system);

-- Null for a ticket from before this version.
ALTER TABLE open_tickets ADD device text;

-- Those that have had a ticket lately.
CREATE TABLE devices (
  host bytea,
  device text,
  seen_at bigint NOT NULL,
  -- A DeviceRecord.
  record json NOT NULL,
  PRIMARY KEY (host, device)
);

-- By staff. An empty device stands for all of the host's.
CREATE TABLE drains (
  host bytea,
  device text,
  reason text,
  PRIMARY KEY (host, device)
);
