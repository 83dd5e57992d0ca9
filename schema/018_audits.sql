-- Having other donors replay results, and what is learnt from that. None of it is in the journal but
-- the verdicts, so a server that has lost its disk starts to learn again.

CREATE TABLE audits (
  -- That of the result.
  ticket bytea PRIMARY KEY,
  donor bytea NOT NULL,
  -- Which devices can take it: a kind's hash, or 'cpu' or 'gpu' for a rerun.
  kind text NOT NULL,
  -- An AuditPlan.
  plan json NOT NULL,
  -- Those that it keeps in the store.
  files json NOT NULL,
  expires_at bigint NOT NULL,
  -- Null while it needs no further replay.
  wanted_from bigint,
  -- When to judge it next.
  due_at bigint NOT NULL
);
CREATE INDEX audits_wanted ON audits (kind, wanted_from) WHERE wanted_from IS NOT NULL;
CREATE INDEX audits_wanted_of_any ON audits (wanted_from) WHERE wanted_from IS NOT NULL;
CREATE INDEX audits_due ON audits (due_at);

CREATE TABLE replays (
  ticket bytea PRIMARY KEY,
  audit bytea NOT NULL REFERENCES audits ON DELETE CASCADE,
  donor bytea NOT NULL,
  state text NOT NULL DEFAULT 'out' CHECK (state IN ('out', 'answered', 'failed')),
  -- A rerun's.
  spread double precision
);
CREATE INDEX replays_by_audit ON replays (audit);

-- Recent results that could still be audited whole.
CREATE TABLE reviewable_results (
  ticket bytea PRIMARY KEY,
  donor bytea NOT NULL,
  spread double precision,
  at bigint NOT NULL
);
CREATE INDEX reviewable_by_donor ON reviewable_results (donor, at);
CREATE INDEX reviewable_by_age ON reviewable_results (at);

-- As in Trust.
CREATE TABLE donor_trust (
  donor bytea PRIMARY KEY,
  passed bigint NOT NULL DEFAULT 0,
  has_had_whole boolean NOT NULL DEFAULT false,
  probation bigint NOT NULL DEFAULT 0,
  to_review bigint NOT NULL DEFAULT 0
);
CREATE INDEX donors_to_review ON donor_trust (donor) WHERE to_review > 0;

CREATE TABLE device_errors (
  host bytea,
  device text,
  donor bytea NOT NULL,
  results bigint NOT NULL DEFAULT 1,
  at bigint NOT NULL,
  PRIMARY KEY (host, device)
);

-- Who has lately returned a result from each kind of device.
CREATE TABLE kind_donors (
  kind bytea,
  donor bytea,
  at bigint NOT NULL,
  PRIMARY KEY (kind, donor)
);

-- How many audits have found that a kind of device repeats a project's steps, and that it does not.
CREATE TABLE kind_records (
  kind bytea,
  project bytea,
  agreed bigint NOT NULL,
  differed bigint NOT NULL,
  PRIMARY KEY (kind, project)
);

-- For each run, the latest of a few donors: how far its water spread, or how fast a model of GPU was.
CREATE TABLE run_samples (
  project bytea,
  run bigint,
  measure text,
  donor bytea,
  steps bigint NOT NULL,
  value double precision NOT NULL,
  at bigint NOT NULL,
  PRIMARY KEY (project, run, measure, donor)
);

-- How many of a project's used units, sealed ones included, have each verdict's `verified`.
CREATE TABLE verified_units (
  project bytea,
  verified text,
  units bigint NOT NULL,
  PRIMARY KEY (project, verified)
);

ALTER TABLE trajectories
  -- When one of its units last got a second verdict.
  ADD revised_at bigint,
  -- When it last went back, as a result was withdrawn.
  ADD rewound_at bigint;
CREATE INDEX trajectories_revised ON trajectories (project, revised_at) WHERE revised_at IS NOT NULL;
