/**
 * @param {{ tag: string, due: string }} input
 * @param {ActionContext} context
 */
export default function borrow({ tag, due }, { tables, person }) {
  const [item] = tables.items.list({ where: [{ field: "tag", operator: "eq", value: tag }] }).rows;
  if (!item || item.retired) throw new Error(`No item in use has the tag ${tag}.`);
  const [open] = tables.loans.list({
    where: [
      { field: "item_id", operator: "eq", value: item.id },
      { field: "returned_on", operator: "eq", value: null },
    ],
  }).rows;
  if (open) throw new Error(`${open.borrower} has ${item.name} until ${open.due_on}.`);
  return tables.loans.create({ item_id: item.id, borrower: person.email, due_on: due });
}
