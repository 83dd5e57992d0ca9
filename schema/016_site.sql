-- Two projects may have had one name, and each has a page with its own donors.
DROP TABLE name_projects;
CREATE TABLE name_projects (
  name text COLLATE "C",
  project bytea,
  project_name text COLLATE "C",
  score bigint NOT NULL,
  units bigint NOT NULL,
  PRIMARY KEY (name, project, project_name)
);
INSERT INTO name_projects
SELECT name, project, project_name, sum(points), count(*) FROM earnings WHERE fate = 'credited'
GROUP BY 1, 2, 3;
CREATE INDEX project_donors ON name_projects (project, score DESC, name);

CREATE INDEX project_days_by_day ON project_days (day);
CREATE INDEX name_hosts_by_host ON name_hosts (host);
CREATE INDEX earnings_uncredited ON earnings (name) WHERE fate IN ('invalid', 'released');

-- The number by which Folding@home's tools know a name, in hexadecimal. An index cannot call
-- convert_to().
CREATE INDEX names_by_id
  ON name_totals (left(encode(sha256(decode(replace(name, '\', '\\'), 'escape')), 'hex'), 13));

-- A team's members are sorted in memory.
DROP INDEX members_by_first, members_by_last;

-- When the latest whole backup of this work server began.
CREATE TABLE last_backup (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  began_at bigint NOT NULL
);
