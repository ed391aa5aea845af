// Surveys, workspaces and documents, as people meet them.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { listener, start } from "./instance.js";

const sasha = await start();
after(sasha.stop);

test("a member goes from invitation to a finished survey and accepts a suggestion", async () => {
  const { email, page, errors, write, read } = await sasha.person("ann", "member");
  sasha.run("user", "set", email, "--research", "allow");
  await write("brains/business/offer-surface.md", "# Offer\n\nWe sell advice.\n");

  await page.reload();
  await page.getByRole("link", { name: "Get started" }).click();
  await page.getByLabel("Legal name").fill("Northwind Advisory Ltd");
  await page.getByLabel("Website").fill("northwind.example");
  await page.getByRole("button", { name: "Confirm and start the survey" }).click();
  await page.locator("#run").getByText("completed", { exact: true }).waitFor();

  assert.match(await page.locator(".diff .removed").last().innerText(), /We sell advice/);
  assert.equal(await read("brains/business/offer-surface.md"), "# Offer\n\nWe sell advice.\n");
  await page.getByRole("button", { name: "Accept" }).click();
  await page.getByText("The suggestion is accepted").waitFor();
  assert.match(await read("brains/business/offer-surface.md"), /£4,500/);
  assert.equal(await page.getByRole("button", { name: "Accept" }).count(), 0);

  const documents = await page.locator("#documents a").evaluateAll((links) => links.map((link) => link.href));
  assert.equal(documents.length, 7);
  let shown = "";
  for (const url of documents) {
    await page.goto(url);
    shown += await page.getByRole("article").innerText();
  }
  assert.ok(shown.includes("<script>window.ran = true</script>"), "the fetched page's text stays text");
  assert.deepEqual(errors, []);
});

test("a second browser sees a workspace made over MCP without a reload", async () => {
  const [admin, staff] = [await sasha.person("ada", "admin"), await sasha.person("sam", "staff")];
  await staff.page.evaluate(() => (window.sameDocument = true));
  await admin.call("createProject", { name: "Board Notes" });
  const link = staff.page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Board Notes" });
  await link.waitFor();
  assert.equal(await staff.page.evaluate(() => window.sameDocument), true);

  await link.click();
  await staff.page.getByRole("heading", { name: "Knowledge" }).waitFor();
  assert.deepEqual([...admin.errors, ...staff.errors], []);
});

test("a footnote's quotation shows on hover and on focus, and a document loads nothing from outside", async () => {
  const [{ home, page, errors, write }, outside] = [await sasha.person("bea", "member"), await listener()];
  const image = `![chart](${outside.url}/a.png) <img src="${outside.url}/b.png">`;
  await write("a.md", `One.[^1] Two.[^2]\n\n${image}\n\n|a|\n|-:|\n|1|\n\n[^1]: "First words"\n[^2]: "Second words"\n`);
  await page.goto(`/projects/${home}/docs/a.md`);

  await page.getByRole("link", { name: "1", exact: true }).hover();
  await page.getByRole("tooltip").getByText("First words").waitFor();
  await page.getByRole("link", { name: "2", exact: true }).focus();
  await page.getByRole("tooltip").getByText("Second words").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("tooltip").waitFor({ state: "detached" });
  assert.deepEqual([outside.requests, errors], [[], []]);
});

test("typing in the editor leaves the BOM and the line ends as they were", async () => {
  const { home, page, write, read } = await sasha.person("cai", "member");
  await write("list.txt", "\ufeff\r\none\r\ntwo\nthree\r\n");
  await page.goto(`/projects/${home}/edit/list.txt`);
  await page.getByLabel("Content", { exact: true }).evaluate((editor) => (editor.focus(), editor.setSelectionRange(0, 0)));
  await page.keyboard.type("zero\n");
  await page.keyboard.press("Control+s");
  await page.waitForURL("**/docs/list.txt");
  assert.equal(await read("list.txt"), "\ufeffzero\r\n\r\none\r\ntwo\nthree\r\n");
});

test("on a phone the menu opens the sidebar and nothing scrolls sideways", async () => {
  const { home, page, write } = await sasha.person("dee", "member");
  const long = "x".repeat(200);
  await write(`${long}.md`, `${long}\n\n    ${long}\n\n|${long}|\n|-|\n`);
  await page.setViewportSize({ width: 360, height: 700 });
  for (const path of ["/", "/account", `/projects/${home}`, `/projects/${home}/docs/${long}.md`, `/search?q=${long}`]) {
    await page.goto(path);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, path);
  }
  await page.getByRole("button", { name: "Menu" }).click();
  await page.getByRole("link", { name: "Pending changes" }).click();
  await page.getByText("Nothing is waiting").waitFor();
});
