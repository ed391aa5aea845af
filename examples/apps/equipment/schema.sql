CREATE TABLE items (
    id integer PRIMARY KEY,
    tag varchar(40) NOT NULL UNIQUE,
    name text NOT NULL,
    kind text NOT NULL DEFAULT 'other',
    bought_on date,
    price numeric(10, 2) CHECK (price >= 0),
    retired boolean NOT NULL DEFAULT false
);

CREATE TABLE loans (
    id integer PRIMARY KEY,
    item_id integer NOT NULL REFERENCES items,
    borrower text NOT NULL,
    lent_on date NOT NULL DEFAULT CURRENT_DATE,
    due_on date NOT NULL CHECK (due_on >= lent_on),
    returned_on date
);
-- An item is with one person at a time, whichever tool made the loan.
CREATE UNIQUE INDEX one_open_loan ON loans (item_id) WHERE returned_on IS NULL;
CREATE INDEX loans_by_due_date ON loans (due_on);
