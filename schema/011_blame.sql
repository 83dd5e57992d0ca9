-- Telling a broken project from a failing device.

-- A device has a row for each project whose latest units it has failed, and one for all projects.
ALTER TABLE failing_devices
  -- Empty for all projects.
  ADD project bytea NOT NULL DEFAULT '',
  -- Null for one from before this version.
  ADD donor bytea,
  DROP CONSTRAINT failing_devices_pkey,
  ADD PRIMARY KEY (host, device, project);
CREATE INDEX failing_by_project ON failing_devices (project);

-- It has failed on several devices, and passed on none.
ALTER TABLE project_queues ADD held boolean NOT NULL DEFAULT false;

DROP INDEX excused_by_donor;
CREATE INDEX invalid_by_donor ON failed_units (donor) WHERE invalid;
