// What an action is given, for editors and `tsc --checkJs`. Sasha does not read this file.

type StoredRow = { id: number; _sasha_version: number } & Record<string, any>;

interface Condition {
  field: string;
  operator: "eq" | "neq" | "lt" | "lte" | "gt" | "gte" | "in" | "contains" | "starts-with";
  value: unknown;
}

interface TableOperations {
  list(query?: {
    select?: string[];
    where?: Condition[];
    orderBy?: { field: string; direction: "asc" | "desc" }[];
    limit?: number;
    cursor?: string;
  }): { rows: StoredRow[]; nextCursor?: string };
  get(id: number): StoredRow;
  aggregate(aggregation: {
    where?: Condition[];
    groupBy?: string[];
    metrics: Record<string, { count: true } | Partial<Record<"countDistinct" | "sum" | "avg" | "min" | "max", string>>>;
  }): { groups: Record<string, any>[] } & Record<string, any>;
  create(values: Record<string, unknown>): StoredRow;
  update(id: number, changes: Record<string, unknown>, expectedVersion: number): StoredRow;
  delete(id: number, expectedVersion: number): { deleted: 1 };
}

interface ActionContext {
  person: { id: number; email: string; role: "member" | "staff" | "admin" };
  tables: Record<string, TableOperations>;
}
