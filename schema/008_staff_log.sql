-- Every change that staff have made on this server, and who made it.
CREATE TABLE staff_actions (
  position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at bigint NOT NULL,
  who text NOT NULL,
  key bytea NOT NULL,
  action text NOT NULL
);
