/**
 * @param {{ tag: string }} input
 * @param {ActionContext} context
 */
export default function giveBack({ tag }, { tables }) {
  const items = tables.items.list({ where: [{ field: "tag", operator: "eq", value: tag }] }).rows;
  const [loan] = tables.loans.list({
    where: [
      { field: "item_id", operator: "in", value: items.map((item) => item.id) },
      { field: "returned_on", operator: "eq", value: null },
    ],
  }).rows;
  if (!loan) throw new Error(`Nothing with the tag ${tag} is out.`);
  return tables.loans.update(loan.id, { returned_on: new Date().toISOString().slice(0, 10) }, loan._sasha_version);
}
