-- Several processes as one server, and files in a store of another machine.

-- The process that last took the lead. It leads for as long as it holds the advisory lock.
CREATE TABLE lead (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- Random, and new each time that a process begins to lead.
  term bytea,
  -- Where the other processes reach it.
  url text,
  -- The S3 store that holds the server's files. Null for its own folder.
  store text
);
INSERT INTO lead DEFAULT VALUES;

-- Most changes to a trajectory move no count, and so need not touch the project's row.
CREATE FUNCTION count_changed_queues() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO project_queues AS queue
    SELECT project, sum(ready), sum(out) FROM (
      SELECT project, (ticket IS NULL AND step < last_step)::int, (ticket IS NOT NULL)::int FROM rows_after
      UNION ALL
      SELECT project, -(ticket IS NULL AND step < last_step)::int, -(ticket IS NOT NULL)::int FROM rows_before
    ) AS changes (project, ready, out)
    GROUP BY project HAVING sum(ready) <> 0 OR sum(out) <> 0
  ON CONFLICT (project) DO UPDATE
    SET ready = queue.ready + excluded.ready, out = queue.out + excluded.out;
  RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER count_changed AFTER UPDATE ON trajectories
  REFERENCING OLD TABLE AS rows_before NEW TABLE AS rows_after
  FOR EACH STATEMENT EXECUTE FUNCTION count_changed_queues();
