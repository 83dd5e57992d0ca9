"""Takes a database back to version 11, so that a server must migrate it again."""

UNDO_SCHEMA_12 = """DROP TABLE single_copies, second_copies, copy_progress, missing_files,
      scrub_progress, trajectory_changes, unrecorded_changes, removed_projects, client_downloads
      CASCADE;
    ALTER TABLE projects DROP latest_export;
    ALTER TABLE results DROP is_copy; ALTER TABLE runs DROP clones;
    ALTER TABLE returned_tickets DROP sought_since;
    ALTER TABLE cursors DROP their_time, DROP our_time;
    ALTER TABLE project_queues DROP width, DROP widened_at;
    DELETE FROM schema_versions WHERE version >= 12"""
