-- Copies a work server's only project until it has :projects, in 100 labs of 10 institutes.

INSERT INTO budget_groups (name) SELECT 'institute' || n FROM generate_series(0, 9) AS n;
INSERT INTO budget_groups (name, parent, shares)
  SELECT 'lab' || n, 'institute' || n % 10, 1 + n % 7 FROM generate_series(0, 99) AS n;

CREATE TEMP TABLE copies AS
  SELECT n, 'project' || n AS its_name, decode(md5(n::text), 'hex') AS its_id
  FROM generate_series(2, :projects) AS n;
INSERT INTO projects SELECT its_id, its_name, added_at,
    (settings::jsonb || jsonb_build_object('name', its_name, 'budget', 'lab' || n % 100))::json
  FROM copies, projects;
INSERT INTO runs SELECT its_id, run, spec, system FROM copies, runs;
INSERT INTO trajectories (project, run, clone, last_step, head, head_size)
  SELECT its_id, run, clone, last_step, head, head_size FROM copies, trajectories ORDER BY n, clone;
VACUUM ANALYZE;
