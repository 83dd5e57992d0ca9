"""Takes a database back to an earlier version, so that a server must migrate it again."""

UNDO_SCHEMA_17 = """DROP TABLE replays, audits, reviewable_results, donor_trust, device_errors,
      kind_donors, kind_records, run_samples, verified_units;
    ALTER TABLE trajectories DROP revised_at, DROP rewound_at;
    DROP VIEW all_credits, whole_journal;
    INSERT INTO journal TABLE seal_entries; DROP TABLE seal_entries;
    DROP FUNCTION given_name, is_erased, is_owned, sealed_ticket, has_units;
    CREATE OR REPLACE VIEW ready_trajectories AS
      SELECT * FROM trajectories WHERE NOT EXISTS (TABLE missing_files);
    CREATE TABLE kept_names AS TABLE donor_names;
    DROP TABLE journal_gaps, seals, segment_progress, sealed_files, donor_names, renamed_donors,
      sealed_earnings, sealed_units, expired_counts, sealed_copies, project_disk, group_uploads,
      project_inputs;
    DROP INDEX notes_in_order;
    ALTER TABLE journal DROP is_relayed, DROP origin, DROP week;
    ALTER TABLE scrub_progress DROP after_seal; ALTER TABLE result_marks DROP week;
    ALTER TABLE single_copies DROP results; ALTER TABLE project_queues DROP is_over_quota;
    ALTER TABLE project_costs DROP result_bytes;
    ALTER TABLE budget_groups DROP disk_quota, DROP credit_ceiling;
    ALTER TABLE results DROP bytes, DROP is_late,
      ADD FOREIGN KEY (manifest) REFERENCES journal (hash),
      ADD FOREIGN KEY (receipt) REFERENCES journal (hash);
    ALTER TABLE ledger ADD FOREIGN KEY (receipt) REFERENCES journal (hash);
    ALTER TABLE teams ADD FOREIGN KEY (record) REFERENCES journal (hash);
    ALTER TABLE project_notes ADD FOREIGN KEY (record) REFERENCES journal (hash);
    ALTER TABLE units DROP previous_gen, DROP follows_sealed,
      ADD FOREIGN KEY (manifest) REFERENCES journal (hash);
    ALTER TABLE units ADD previous_gen bigint GENERATED ALWAYS AS (nullif(gen - 1, -1)) STORED;
    DELETE FROM schema_versions WHERE version >= 17;"""

# An earlier release's tickets have their names in them, and ours have aliases.
GIVE_NAMES_BACK = """INSERT INTO donor_names TABLE kept_names ON CONFLICT DO NOTHING;
    INSERT INTO renamed_donors SELECT donor FROM kept_names"""

UNDO_SCHEMA_16 = f"""{UNDO_SCHEMA_17}
    DROP TABLE last_backup;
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
