/**
 * @param {{}} _input
 * @param {ActionContext} context
 */
export default function overdue(_input, { tables }) {
  const { rows, nextCursor } = tables.loans.list({
    where: [
      { field: "returned_on", operator: "eq", value: null },
      { field: "due_on", operator: "lt", value: new Date().toISOString().slice(0, 10) },
    ],
    orderBy: [{ field: "due_on", direction: "asc" }],
    limit: 200,
  });
  const loans = rows.map(({ item_id, borrower, due_on }) => {
    const { tag, name } = tables.items.get(item_id);
    return { tag, name, borrower, due_on };
  });
  return { loans, more: nextCursor !== undefined };
}
