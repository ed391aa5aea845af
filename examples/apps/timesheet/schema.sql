CREATE TABLE entries (
    id integer PRIMARY KEY,
    created_by integer NOT NULL,
    date date NOT NULL,
    project text NOT NULL,
    hours numeric NOT NULL CHECK (hours > 0 AND hours <= 24),
    note text
);
CREATE INDEX entries_by_date ON entries (date);
CREATE INDEX entries_by_project ON entries (project, date);

CREATE TABLE projects (
    id integer PRIMARY KEY,
    name text NOT NULL UNIQUE,
    active boolean NOT NULL DEFAULT true
);
