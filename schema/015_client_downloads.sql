-- The files that the Join page offers, as the directory last listed them.
CREATE TABLE client_downloads (hash bytea PRIMARY KEY);
