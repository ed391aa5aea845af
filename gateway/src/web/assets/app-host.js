// The host side of MCP Apps: answers an app's sandboxed view, and asks the person before anything changes.
// The confirmation token and the CSRF token stay in this page; the view only ever gets a tool's result.

/** @typedef {{ name: string, arguments?: object, confirmationToken?: string }} Call */
/** @typedef {{ result: object, question?: { token: string, html: string } }} Reply */

const PROTOCOL_VERSION = "2026-01-26";
/** Long enough that a click meant for the view cannot land on a question that has just opened. */
const ARMING_MS = 600;
const TALLEST_VIEW = 20_000;
const DECLINED_TEXT = "app_confirmation_declined: The change was declined, so nothing changed.";
const DECLINED = {
  isError: true,
  content: [{ type: "text", text: DECLINED_TEXT }],
  structuredContent: { error: { code: "APP_CONFIRMATION_DECLINED", message: DECLINED_TEXT, retryable: false } },
};
const STYLE_VARIABLES = {
  "--color-background-primary": "--page",
  "--color-background-secondary": "--shade",
  "--color-background-tertiary": "--hover",
  "--color-background-info": "--accent-wash",
  "--color-background-danger": "--bad-wash",
  "--color-background-success": "--good-wash",
  "--color-text-primary": "--text",
  "--color-text-secondary": "--muted",
  "--color-text-info": "--accent",
  "--color-text-danger": "--bad",
  "--color-text-success": "--good",
  "--color-border-primary": "--line-strong",
  "--color-border-secondary": "--line",
  "--color-ring-primary": "--accent",
  "--font-sans": "--sans",
  "--font-mono": "--mono",
};

const frame = /** @type {HTMLIFrameElement} */ (document.querySelector("iframe.view"));
const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
const questionBody = /** @type {HTMLElement} */ (dialog.querySelector("[data-question]"));
const approveButton = /** @type {HTMLButtonElement} */ (dialog.querySelector("button[value=approve]"));
const { view = "", call: callUrl = "", csrf = "", openTool = "", version = "" } = frame.dataset;
const dark = matchMedia("(prefers-color-scheme: dark)");
/** @type {Promise<unknown>} */
let earlierQuestions = Promise.resolve();

/** @param {object} message */
function send(message) {
  // An opaque origin has no name to address.
  frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/**
 * Shows one question at a time, so that an answer always belongs to what is on the screen.
 * @param {Node} question
 * @returns {Promise<boolean>}
 */
function ask(question) {
  const answer = earlierQuestions.then(async () => {
    questionBody.replaceChildren(question);
    dialog.returnValue = "";
    approveButton.disabled = true;
    const arming = setTimeout(() => (approveButton.disabled = false), ARMING_MS);
    dialog.showModal();
    await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
    clearTimeout(arming);
    return dialog.returnValue === "approve";
  });
  earlierQuestions = answer;
  return answer;
}

/**
 * @param {Call} call
 * @returns {Promise<Reply>}
 */
async function post(call) {
  const body = new URLSearchParams({ csrf, name: call.name, arguments: JSON.stringify(call.arguments ?? {}) });
  if (call.confirmationToken) body.set("confirmationToken", call.confirmationToken);
  const response = await fetch(callUrl, { method: "POST", body, redirect: "manual" });
  if (response.type === "opaqueredirect") throw new Error("You are signed out. Reload the page to sign in.");
  if (response.headers.get("content-type") !== "application/json") {
    throw new Error(`Sasha answered with HTTP ${response.status}. Reload the page.`);
  }
  return response.json();
}

/** @param {Call} call */
async function callTool({ name, arguments: given }) {
  const call = { name, arguments: given };
  const { result, question } = await post(call);
  if (!question) return result;
  const approved = await ask(document.createRange().createContextualFragment(question.html));
  return approved ? (await post({ ...call, confirmationToken: question.token })).result : DECLINED;
}

/**
 * An address can carry data out, so the person sees all of it first.
 * @param {{ url: string }} link
 */
async function openLink({ url }) {
  const { protocol, href } = new URL(url);
  const question = Object.assign(document.createElement("p"), { className: "long", textContent: `Open ${href}` });
  if (!["http:", "https:"].includes(protocol) || !(await ask(question))) return { isError: true };
  open(href, "_blank", "noopener,noreferrer");
  return {};
}

function hostContext() {
  const style = getComputedStyle(document.documentElement);
  const variables = Object.entries(STYLE_VARIABLES).map(([theirs, ours]) => [theirs, style.getPropertyValue(ours)]);
  return {
    theme: dark.matches ? "dark" : "light",
    styles: { variables: Object.fromEntries(variables) },
    displayMode: "inline",
    availableDisplayModes: ["inline"],
    containerDimensions: { width: frame.clientWidth, maxHeight: TALLEST_VIEW },
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    platform: "web",
  };
}

/** @type {Map<string, (params: any) => unknown>} */
const methods = new Map(
  Object.entries({
    "ui/initialize": () => ({
      protocolVersion: PROTOCOL_VERSION,
      hostInfo: { name: "sasha", version },
      hostCapabilities: { serverTools: {}, openLinks: {} },
      hostContext: hostContext(),
    }),
    "ui/notifications/initialized": async () => {
      send({ method: "ui/notifications/tool-input", params: { arguments: {} } });
      send({ method: "ui/notifications/tool-result", params: await callTool({ name: openTool }) });
    },
    "ui/notifications/size-changed": (/** @type {{ height?: number }} */ { height }) => {
      if (height) frame.style.height = `${Math.min(Math.ceil(height) + 2, TALLEST_VIEW)}px`;
    },
    "ui/request-display-mode": () => ({ mode: "inline" }),
    "ui/open-link": openLink,
    "tools/call": callTool,
    ping: () => ({}),
  }),
);

addEventListener("message", async ({ source, data }) => {
  if (source !== frame.contentWindow || data?.jsonrpc !== "2.0" || typeof data.method !== "string") return;
  const reply = (/** @type {object} */ body) => data.id !== undefined && send({ id: data.id, ...body });
  const method = methods.get(data.method);
  if (!method) return reply({ error: { code: -32601, message: `Method ${data.method} not found` } });
  try {
    reply({ result: await method(data.params ?? {}) });
  } catch (error) {
    reply({ error: { code: -32602, message: error instanceof Error ? error.message : String(error) } });
  }
});
dark.addEventListener("change", () => send({ method: "ui/notifications/host-context-changed", params: hostContext() }));

// Loaded only now, so that the view's first message cannot arrive before the listener.
frame.src = view;
