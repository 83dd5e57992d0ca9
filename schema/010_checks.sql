-- Checking results side by side, and removing those that were of no use.

ALTER TABLE results
  -- Null for one from before this version, which waits while any check is slow.
  ADD project bytea,
  -- On the origin: why its latest check gave no answer.
  ADD check_failure text;

-- Clean-up has looked at the origin's own results that were settled up to this time.
CREATE TABLE cleanup_progress (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  settled_at bigint NOT NULL DEFAULT 0
);
INSERT INTO cleanup_progress DEFAULT VALUES;
