const HOURS_IN_A_DAY = 24;

/**
 * @param {{ hours: number, project: string, date?: string, note?: string }} input
 * @param {ActionContext} context
 */
export default function logTime({ hours, project, note, date = new Date().toISOString().slice(0, 10) }, { tables }) {
  const entry = tables.entries.create({ date, project, hours, note });
  // Summed after the insert, so that PostgreSQL does the arithmetic exactly. Throwing takes the entry back.
  const { dayTotal } = tables.entries.aggregate({
    where: [{ field: "date", operator: "eq", value: date }],
    metrics: { dayTotal: { sum: "hours" } },
  });
  if (dayTotal > HOURS_IN_A_DAY) {
    throw new Error(`That would make ${dayTotal} hours on ${date}, and a day has ${HOURS_IN_A_DAY}.`);
  }
  return { entry, dayTotal };
}
