-- OFFSET keeps each test a look-up for one row. As joins, they would have PostgreSQL expect no row
-- from a new project, whose heads are all one file, and so sort every trajectory to find the next.
CREATE OR REPLACE VIEW ready_trajectories AS
  SELECT * FROM trajectories AS this
  WHERE ticket IS NULL AND step < last_step AND NOT EXISTS (
    SELECT FROM returned_tickets WHERE (project, run, clone) = (this.project, this.run, this.clone) OFFSET 0)
  AND NOT EXISTS (SELECT FROM missing_files WHERE hash = this.head OFFSET 0);
