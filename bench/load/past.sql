-- Gives a work server a long past: :finished copies of the rows that its first real unit left, four
-- to a trajectory, on its last clones. The copies have keys of their own, so their signatures do not
-- hold and the server can no longer be audited or followed.

SET session_replication_role = replica;
-- Key n of so many. They rise, which loads fast, and span all values, so that new keys land among them.
CREATE FUNCTION pg_temp.key(n bigint, of bigint, bytes int) RETURNS bytea LANGUAGE sql IMMUTABLE
  RETURN substr(int8send(n * (72057594037927935 / of)) || decode(repeat('5a', 25), 'hex'), 2, bytes);

CREATE TEMP TABLE model AS SELECT * FROM units LIMIT 1;
CREATE TEMP TABLE past AS
  SELECT n, pg_temp.key(n, :finished, 16) AS id, n % 4 AS nth,
    (SELECT max(clone) FROM trajectories) - :finished / 4 + 1 + n / 4 AS its_clone,
    pg_temp.key(4 * n + 1, 4 * :finished, 32) AS its_manifest,
    pg_temp.key(4 * n + 2, 4 * :finished, 32) AS its_receipt,
    pg_temp.key(2 * n, 2 * :finished, 32) AS first_key,
    pg_temp.key(2 * n + 1, 2 * :finished, 32) AS second_key
  FROM generate_series(0, :finished::bigint - 1) AS n;
CREATE TEMP TABLE records AS
  SELECT row_number() OVER (ORDER BY position) - 1 AS step, journal.*, (SELECT max(position) FROM journal) AS last
  FROM journal JOIN model USING (ticket);
ANALYZE model, past, records;

INSERT INTO journal
  SELECT last + 1 + 4 * n + step, chain, pg_temp.key(4 * n + step, 4 * :finished, 32), type, signer, id,
    payload, signature
  FROM past, LATERAL (SELECT * FROM records WHERE n >= 0 OFFSET 0) AS its;
UPDATE stats_progress SET position = (SELECT max(position) FROM journal);

INSERT INTO results (ticket, origin, manifest, receipt, accepted_at, settled_at)
  SELECT id, origin, its_manifest, its_receipt, accepted_at, settled_at
  FROM past, results JOIN model USING (ticket);
INSERT INTO ledger
  SELECT id, its_receipt, at, steps, points, name, team, first_key, share
  FROM past, ledger JOIN model USING (ticket);
INSERT INTO earnings
  SELECT id, first_key, host, name, team, model.project, project_name, model.run, its_clone, nth, issued_at, at,
    points, fate
  FROM past, earnings JOIN model USING (ticket);
INSERT INTO charges
  SELECT id, hour, account, step_cost, accepted, useful, wasted FROM past, charges JOIN model USING (ticket);
INSERT INTO file_owners SELECT unnest(ARRAY[first_key, second_key]), id FROM past;
INSERT INTO result_marks
  SELECT unnest(ARRAY[first_key, second_key]), project, run, its_clone, (nth + 1) * end_step FROM past, model;
INSERT INTO units (project, run, clone, gen, ticket, manifest, first_step, end_step, start_state, end_state, used_at)
  SELECT project, run, its_clone, nth, id, its_manifest, nth * end_step, (nth + 1) * end_step, end_state,
    end_state, used_at
  FROM past, model;
UPDATE trajectories SET gen = 4, step = 4 * end_step, head = end_state
  FROM model WHERE trajectories.clone >= (SELECT min(its_clone) FROM past);

DROP TABLE past;
VACUUM ANALYZE;
