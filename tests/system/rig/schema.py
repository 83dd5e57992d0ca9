"""Takes a database back to an earlier version, so that a server must migrate it again."""

UNDO_SCHEMA_16 = """DROP TABLE last_backup;
    DROP INDEX project_days_by_day, name_hosts_by_host, earnings_uncredited, names_by_id;
    CREATE INDEX members_by_first ON name_totals (team, first_at);
    CREATE INDEX members_by_last ON name_totals (team, last_at);
    DELETE FROM schema_versions WHERE version = 16;"""
UNDO_SCHEMA_12 = f"""{UNDO_SCHEMA_16}
    DROP TABLE single_copies, second_copies, copy_progress, missing_files,
      scrub_progress, trajectory_changes, unrecorded_changes, removed_projects, client_downloads
      CASCADE;
    ALTER TABLE projects DROP latest_export;
    ALTER TABLE results DROP is_copy; ALTER TABLE runs DROP clones;
    ALTER TABLE returned_tickets DROP sought_since;
    ALTER TABLE cursors DROP their_time, DROP our_time;
    ALTER TABLE project_queues DROP width, DROP widened_at;
    DELETE FROM schema_versions WHERE version >= 12"""
