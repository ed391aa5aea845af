// Connects a view to its host by the MCP Apps messages, and offers `sasha.app` and `sasha.call`.

/**
 * @typedef {{ name: string, type: string, settable: boolean, required: boolean }} ColumnInfo
 * @typedef {{ name: string, scope: string, toolPrefix: string, columns: ColumnInfo[] }} TableInfo
 * @typedef {{ id: string, name: string, description: string, writable: boolean, tables: TableInfo[] }} AppInfo
 * @typedef {{ theme?: string, styles?: { variables?: Record<string, string> } }} HostContext
 */

const sasha = (() => {
  /** @type {AppInfo} */
  const app = JSON.parse(document.getElementById("sasha-app")?.textContent ?? "");
  /** @type {Map<number, { resolve: (result: any) => void, reject: (error: Error) => void }>} */
  const waiting = new Map();
  let lastId = 0;

  /** @param {object} message */
  const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

  /** @type {(method: string, params: object) => Promise<any>} */
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      post({ id: lastId, method, params });
    });

  /** @param {HostContext} [context] */
  function adopt({ theme, styles } = {}) {
    const { style } = document.documentElement;
    if (theme) style.colorScheme = theme;
    for (const [name, value] of Object.entries(styles?.variables ?? {})) style.setProperty(name, value);
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    if (data.method === "ui/notifications/host-context-changed") {
      adopt(data.params);
    } else if (data.method === undefined) {
      if (data.error) waiting.get(data.id)?.reject(new Error(data.error.message));
      else waiting.get(data.id)?.resolve(data.result);
      waiting.delete(data.id);
    } else if (data.id !== undefined) {
      const isKnown = data.method === "ping" || data.method === "ui/resource-teardown";
      post({ id: data.id, ...(isKnown ? { result: {} } : { error: { code: -32601, message: "Method not found" } }) });
    }
  });

  const hello = { protocolVersion: "2026-01-26", appInfo: { name: app.id, version: "1" }, appCapabilities: {} };
  const connected = request("ui/initialize", hello).then(({ hostContext }) => {
    adopt(hostContext);
    post({ method: "ui/notifications/initialized", params: {} });
    const report = () => {
      const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
      post({ method: "ui/notifications/size-changed", params: { height } });
    };
    new ResizeObserver(report).observe(document.documentElement);
  });

  /**
   * Calls one of the app's tools, such as "entries__list" or "log-time". A refusal is thrown, with its `code`.
   * @param {string} tool
   * @param {object} [args]
   * @returns {Promise<any>}
   */
  async function call(tool, args = {}) {
    await connected;
    const name = `app__${app.id}__${tool}`.replaceAll("-", "_");
    const { isError, structuredContent, content } = await request("tools/call", { name, arguments: args });
    if (!isError) return structuredContent;
    const error = structuredContent?.error;
    // This host cannot ask the person, and a link in the frame would not open. If it refuses, the message has the link.
    if (error?.code === "APP_CONFIRMATION_REQUIRED") request("ui/open-link", { url: error.details.approvalUrl }).catch(() => {});
    throw Object.assign(new Error(content?.[0]?.text ?? "The call failed."), error);
  }

  /** The last change, unless it succeeded. @type {{ which: string, idempotencyKey: string } | undefined} */
  let unfinished;

  /**
   * Like `call`, for a tool that changes data: adds an idempotency key. The host asks the person. The same change
   * straight after one that has not succeeded is a retry, so a second click makes no second row.
   * @type {(tool: string, args: object) => Promise<any>}
   */
  async function change(tool, args) {
    const which = JSON.stringify([tool, args]);
    if (unfinished?.which !== which) unfinished = { which, idempotencyKey: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const result = await call(tool, { idempotencyKey: unfinished.idempotencyKey, ...args });
    if (unfinished?.which === which) unfinished = undefined;
    return result;
  }

  return { app, call, change };
})();
