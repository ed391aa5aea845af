// A real instance with its own database and an offline worker, a small company site for it to survey, and Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export const PASSWORD = "four unrelated plain words";
export const EXAMPLES = new URL("../../examples/apps/", import.meta.url).pathname;
/** Only there to end a test that has failed. */
const PATIENCE_MS = 120_000;

const SITE = {
  "/": `<title>Northwind Advisory</title><h1>Northwind Advisory</h1>
    <p>Northwind Advisory helps regional clinics plan their finances and staffing.</p>
    <p>We write &lt;script&gt;window.ran = true&lt;/script&gt; on our whiteboard, and our clients like it.</p>
    <a href="/services">Services</a> <a href="/about">About us</a>
    <footer>Northwind Advisory Ltd is registered in England and Wales, company no. 01234567.</footer>`,
  "/services": `<title>Services</title><h1>Our services</h1>
    <h2>Financial diagnostic</h2><p>Our two-week financial diagnostic costs £4,500.</p>
    <h2>Staffing review</h2><p>We offer a staffing review for clinics with up to 200 employees, from £7,000.</p>`,
  "/about": `<title>About</title><h1>About us</h1><p>Northwind Advisory was founded in 2014 and is based in Leeds.</p>`,
};

/** Listens on loopback, and keeps the paths that were asked for. */
export async function listener(pages = {}) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    response.writeHead(url in pages ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(pages[url]);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export async function start() {
  const data = mkdtempSync(join(tmpdir(), "sasha-browser-"));
  const { PATH, SASHA, SASHA_POSTGRES_BIN, CHROMIUM } = process.env;
  const env = {
    PATH: [SASHA_POSTGRES_BIN, PATH].filter(Boolean).join(":"),
    SASHA_POSTGRES_BIN,
    SASHA_DATA_DIR: data,
    SASHA_LOG: "error",
    SASHA_WORKER_OFFLINE: "true",
    SASHA_WORKER_MIRRORS: `northwind.example=${(await listener(SITE)).url}`,
  };
  const server = spawn(SASHA, ["serve", "--json", "--listen", "127.0.0.1:0"], { env, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => server.kill());
  const [announced] = await once(createInterface(server.stdout), "line", { signal: AbortSignal.timeout(PATIENCE_MS) });
  const { url } = JSON.parse(announced);

  const run = (...args) => JSON.parse(execFileSync(SASHA, ["--json", ...args], { env }));
  for (const key of ["writing.home", "writing.shared", "research.enabled"]) run("settings", "set", key, "true");
  // No name resolves, so the browser's own background requests stay on this machine too.
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });

  /** A new person, with an MCP client that cannot ask questions and a browser that has followed their invitation. */
  async function person(name, role) {
    const email = `${name}@example.com`;
    const { home, inviteUrl } = run("user", "add", email, "--role", role);
    const { token } = run("token", "create", email);
    const page = await browser.newPage({ baseURL: url });
    page.setDefaultTimeout(PATIENCE_MS);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && errors.push(line.text()));

    await page.goto(inviteUrl);
    await page.getByLabel("Password").fill(PASSWORD);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Overview" }).waitFor();

    async function call(tool, args) {
      const response = await fetch(`${url}/mcp`, {
        method: "POST",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json", accept: "application/json, text/event-stream" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: tool, arguments: args } }),
      });
      const { result, error } = await response.json();
      assert.ifError(error);
      return result.structuredContent ?? JSON.parse(result.content[0].text);
    }
    const write = (path, content, project = home) =>
      call("writeDoc", { operationId: randomUUID(), project, path, content, reason: "Notes" });
    const read = async (path) => (await call("readDoc", { project: home, path })).content;
    return { email, home, page, errors, call, write, read };
  }

  /** For what no door can do, such as moving a clock. */
  const sql = (statement) =>
    execFileSync(SASHA, ["with-database", "psql", "-qc", statement], { env });

  async function stop() {
    await browser.close();
    server.kill();
    await once(server, "exit");
    rmSync(data, { recursive: true });
  }
  return { url, run, sql, person, stop };
}
