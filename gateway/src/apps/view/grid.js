// The view of an app that has none of its own: each table as a grid to sort, filter and edit.

/** @typedef {Record<string, any>} Row */

const NUMBERS = ["integer", "real", "numeric"];
const COMPARISONS = { eq: "is", neq: "is not", gte: "is at least", lte: "is at most" };
/** The operators that the filter offers for a type, where they are not all of those above. @type {Record<string, object>} */
const OWN_OPERATORS = { text: { contains: "contains", eq: "is", neq: "is not" }, boolean: { eq: "is" } };

/** @type {(id: string) => HTMLInputElement} */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(tag: string, properties: object, ...children: (Node | string)[]) => any} */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(work: () => unknown) => () => Promise<void>} */
const showingProblems = (work) => async () => {
  byId("problem").hidden = true;
  try {
    await work();
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    Object.assign(byId("problem"), { hidden: false, textContent: message.replace(/^app_\w+: /, "") });
  }
};

/** @type {(label: string, work: () => unknown) => HTMLButtonElement} */
const button = (label, work) => element("button", { onclick: showingProblems(work) }, label);

/** @type {(column: ColumnInfo, row?: Row) => string} */
function asText({ name, type }, row) {
  const value = row?.[name] ?? null;
  return value === null ? "" : type === "json" ? JSON.stringify(value) : String(value);
}

/**
 * Numbers stay strings, which Sasha reads exactly.
 * @type {(column: ColumnInfo, text: string) => unknown}
 */
const fromText = ({ type }, text) => (text === "" ? null : type === "json" || type === "boolean" ? JSON.parse(text) : text);

let table = sasha.app.tables[0];
let order = { field: "id", direction: "desc" };
let latestLoad = 0;

const filtered = () => /** @type {ColumnInfo} */ (table.columns.find(({ name }) => name === byId("filtered").value));

/** Empties the filter, and fits it to the chosen column. */
function resetFilter() {
  const column = filtered();
  const operators = Object.entries(OWN_OPERATORS[column.type] ?? COMPARISONS);
  byId("operator").replaceChildren(...operators.map(([operator, label]) => new Option(label, operator)));
  const isText = column.type === "text";
  const input = isText ? element("input", { type: "search", placeholder: "Search" }) : inputFor(column);
  // Half of a number or a time is no value, so those count once they are entered.
  const events = { [isText ? "oninput" : "onchange"]: showingProblems(() => load()) };
  byId("wanted").replaceWith(Object.assign(input, { id: "wanted", ariaLabel: "Value to filter by", required: false, ...events }));
  return load();
}

/** @param {string} [cursor] Where to go on from. Without it the grid starts over. */
async function load(cursor) {
  const thisLoad = ++latestLoad;
  const [column, text] = [filtered(), byId("wanted").value];
  const where = text ? [{ field: column.name, operator: byId("operator").value, value: fromText(column, text) }] : [];
  const { rows, nextCursor } = await sasha.call(`${table.name}__list`, { query: { where, orderBy: [order], cursor } });
  if (thisLoad !== latestLoad) return;
  if (!cursor) byId("rows").replaceChildren();
  byId("headings").replaceChildren(...table.columns.map(heading), element("td", {}));
  byId("rows").append(...rows.map(line));
  byId("empty").hidden = byId("rows").hasChildNodes();
  Object.assign(byId("more"), { hidden: !nextCursor, onclick: showingProblems(() => load(nextCursor)) });
}

/** @param {ColumnInfo} column */
function heading({ name, type }) {
  const direction = order.field === name ? order.direction : "";
  const sort = () => {
    order = { field: name, direction: direction === "asc" ? "desc" : "asc" };
    return load();
  };
  const properties = { className: NUMBERS.includes(type) ? "number" : "", ariaSort: direction ? `${direction}ending` : null };
  return element("th", properties, type === "json" ? name : button(name, sort));
}

/** @param {Row} row */
function line(row) {
  const cells = table.columns.map((column) =>
    element("td", { className: NUMBERS.includes(column.type) ? "number" : "" }, asText(column, row)),
  );
  const remove = () => change("delete", { id: row.id, expectedVersion: row._sasha_version });
  const controls = sasha.app.writable ? [button("Edit", () => edit(row)), button("Delete", remove)] : [];
  return element("tr", {}, ...cells, element("td", { className: "number" }, ...controls));
}

/** @type {(operation: string, args: object) => Promise<void>} */
async function change(operation, args) {
  await sasha.change(`${table.name}__${operation}`, args);
  byId("editor").hidden = true;
  await load();
}

/** @type {(column: ColumnInfo, row?: Row) => HTMLInputElement} */
function inputFor(column, row) {
  const { name, type, required } = column;
  const input =
    type === "boolean"
      ? element("select", {}, ...["", "true", "false"].map((choice) => new Option(choice)))
      : type === "text" || type === "json"
        ? element("textarea", { rows: 1 })
        : element("input", { type: type === "date" ? "date" : "text", placeholder: type });
  return Object.assign(input, { name, required, value: asText(column, row) });
}

/** @param {Row} [row] The row to change. Without it the editor makes a new one. */
function edit(row) {
  const fields = table.columns
    .filter((column) => column.settable)
    .map((column) => {
      const input = inputFor(column, row);
      return { column, input, initial: input.value };
    });
  const labels = fields.map(({ column, input }) => element("label", {}, column.name + (column.required ? " *" : ""), input));
  byId("fields").replaceChildren(...labels);
  byId("editor").hidden = false;
  fields[0]?.input.focus();
  byId("save").onclick = showingProblems(() => {
    const changed = fields.filter(({ input, initial }) => input.value !== initial);
    const values = Object.fromEntries(changed.map(({ column, input }) => [column.name, fromText(column, input.value)]));
    if (changed.length === 0) throw new Error("Nothing has been changed yet.");
    return row ? change("update", { id: row.id, changes: values, expectedVersion: row._sasha_version }) : change("create", { values });
  });
}

/** @param {TableInfo} chosen */
function show(chosen) {
  table = chosen;
  order = { field: "id", direction: "desc" };
  const tabs = sasha.app.tables.map((it) => Object.assign(button(it.name, () => show(it)), { ariaPressed: `${it === table}` }));
  byId("tables").replaceChildren(...tabs);
  byId("scope").textContent = table.scope === "owner" ? "Only you see these rows." : "Everyone who uses this app sees these rows.";
  const columns = table.columns.filter((column) => column.type !== "json");
  const first = columns.find((column) => column.type === "text");
  byId("filtered").replaceChildren(...columns.map(({ name }) => new Option(name, name, false, name === first?.name)));
  // The other table's buttons must not outlast it.
  byId("rows").replaceChildren();
  byId("headings").replaceChildren();
  byId("editor").hidden = byId("more").hidden = true;
  return resetFilter();
}

byId("add").hidden = !sasha.app.writable;
byId("add").onclick = () => edit();
byId("cancel").onclick = () => (byId("editor").hidden = true);
byId("filtered").onchange = showingProblems(resetFilter);
byId("operator").onchange = showingProblems(() => load());
if (table) {
  showingProblems(() => show(table))();
} else {
  byId("controls").hidden = true;
  byId("scope").textContent = "This app stores no data. Its actions are tools in your AI client.";
}
