-- Removing projects.

-- On every server that had its files.
CREATE TABLE removed_projects (
  project bytea PRIMARY KEY,
  -- They are gone.
  is_finished boolean NOT NULL DEFAULT false
);

-- An ExportNote.
ALTER TABLE projects ADD latest_export json;
