-- Devices whose latest units all failed or were invalid. A good result removes the row.
CREATE TABLE failing_devices (
  host bytea,
  device text,
  failures bigint NOT NULL CHECK (failures > 0),
  last_failed_at bigint NOT NULL,
  PRIMARY KEY (host, device)
);
