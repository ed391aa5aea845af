// Sets the stage for an action, inside the engine.

/**
 * @typedef {{ input: unknown, person: object, tables: string[], clock: number, seed: number }} Call
 * @typedef {(input: unknown, context: object) => unknown} Action
 */

/**
 * An action runs twice, to show its effects and to make them. Both runs see the same clock and the same
 * random numbers, so that they agree.
 * @param {number} clock
 * @param {number} seed
 */
function fixChance(clock, seed) {
  Date.now = () => clock;
  globalThis.Date = new Proxy(Date, {
    construct: (RealDate, parts, subclass) => Reflect.construct(RealDate, parts.length ? parts : [clock], subclass),
    apply: (RealDate) => new RealDate(clock).toString(),
  });
  let state = BigInt(seed);
  Math.random = () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 11n) / 2 ** 53;
  };
}

/**
 * JSON.stringify would turn NaN into null, and so store an empty value where a sum went wrong.
 * @param {unknown} value
 * @returns {string}
 */
function toJson(value) {
  return JSON.stringify(value ?? null, (key, part) => {
    if (typeof part === "number" && !Number.isFinite(part)) throw new RangeError(`${key || "the result"} is ${part}`);
    return typeof part === "bigint" ? part.toString() : part;
  });
}

/**
 * @param {string} call
 * @param {(request: string) => string | undefined} host
 * @returns {(action: Action) => Promise<string>}
 */
export default function start(call, host) {
  const { input, person, tables, clock, seed } = /** @type {Call} */ (JSON.parse(call));
  fixChance(clock, seed);

  /** @type {(table: string, operation: string, args: object) => any} */
  const ask = (table, operation, args) => {
    const { error, result } = JSON.parse(host(toJson({ table, operation, arguments: args })) ?? "");
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  };
  /** @type {(table: string) => Record<string, (...args: any[]) => unknown>} */
  const operations = (table) => ({
    list: (query) => ask(table, "list", { query }),
    get: (id) => ask(table, "get", { id }).row,
    aggregate: (aggregation) => ask(table, "aggregate", { aggregation }),
    create: (values) => ask(table, "create", { values }).row,
    update: (id, changes, expectedVersion) => ask(table, "update", { id, changes, expectedVersion }).row,
    delete: (id, expectedVersion) => ask(table, "delete", { id, expectedVersion }),
  });
  const context = { person, tables: Object.fromEntries(tables.map((table) => [table, operations(table)])) };
  return async (action) => toJson(await action(input, context));
}
