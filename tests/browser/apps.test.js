// Approving changes to app data, and what an app's view can and cannot do.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { EXAMPLES, listener, start } from "./instance.js";

const sasha = await start();
after(sasha.stop);
for (const app of ["timesheet", "equipment"]) sasha.run("app", "install", EXAMPLES + app);

const CREATE = "app__timesheet__entries__create";
const entry = (idempotencyKey, hours = 2) => ({ values: { date: "2026-10-01", project: "Audit", hours }, idempotencyKey });

async function user(name, app = "timesheet") {
  const person = await sasha.person(name, "member");
  sasha.run("app", "grant", app, person.email, "use");
  return { ...person, entries: async () => (await person.call("app__timesheet__entries__list", {})).rows };
}

const answer = (page, name) => page.getByRole("dialog").getByRole("button", { name }).click();

test("a refused change is approved at its link, and the client's retry gets the row", async () => {
  const { page, errors, call, entries } = await user("ann");
  const { error } = await call(CREATE, entry("one"));
  assert.equal(error.code, "APP_CONFIRMATION_REQUIRED");

  await page.goto(error.details.approvalUrl);
  await page.getByRole("cell", { name: "Audit" }).waitFor();
  assert.deepEqual(await entries(), []);
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByRole("heading", { name: "Change approved" }).waitFor();

  const { row } = await call(CREATE, entry("one"));
  assert.deepEqual([row.hours, await entries(), errors], [2, [row], []]);
});

test("waiting changes arrive without a reload, identical ones are flagged, and several are approved at once", async () => {
  const { page, call, entries } = await user("bea");
  await page.goto("/changes");
  for (const [place, change] of [entry("one"), entry("two"), entry("three", 5)].entries()) {
    assert.equal((await call(CREATE, change)).error.code, "APP_CONFIRMATION_REQUIRED");
    await page.getByRole("checkbox").nth(place).waitFor();
  }
  assert.equal(await page.getByText("Identical to another").count(), 2);

  await page.getByRole("button", { name: "Tick all" }).click();
  await page.getByRole("checkbox").nth(1).uncheck();
  await page.getByRole("button", { name: "Approve ticked" }).click();
  await page.getByText("Saved.").waitFor();
  assert.deepEqual((await entries()).map((row) => row.hours), [2, 5]);
  assert.equal(await page.getByRole("checkbox").count(), 1);
});

test("a confirmation token fails when reused, expired, or sent with other arguments", async () => {
  const { page, entries } = await user("cai");
  await page.goto("/apps/timesheet");
  const send = (args, confirmationToken) =>
    page.evaluate(async (fields) => {
      const { call, csrf } = document.querySelector("iframe").dataset;
      const response = await fetch(call, { method: "POST", body: new URLSearchParams({ csrf, ...fields }) });
      return (await response.json()).result.structuredContent;
    }, { name: CREATE, arguments: JSON.stringify(args), ...(confirmationToken && { confirmationToken }) });
  const refused = async (args, token) => assert.equal((await send(args, token)).error.details.field, "confirmationToken");

  const token = (await send(entry("one"))).confirmation.confirmationToken;
  await refused(entry("one", 9), token);
  const { row } = await send(entry("one"), token);
  await refused(entry("two"), token);

  const late = (await send(entry("three"))).confirmation.confirmationToken;
  sasha.sql("UPDATE app_tickets SET expires_at = now()");
  await refused(entry("three"), late);
  assert.deepEqual(await entries(), [row]);
});

test("the grid adds, edits and filters rows, follows the theme, and asks before each change", async () => {
  const { page, errors, call } = await user("dee", "equipment");
  await page.goto("/apps/equipment");
  const grid = page.frameLocator("iframe");
  for (const [tag, name] of [["A1", "Ladder"], ["B2", "<b>Drill</b>"]]) {
    await grid.getByRole("button", { name: "Add a row" }).click();
    await grid.getByLabel("tag *").fill(tag);
    await grid.getByLabel("name *").fill(name);
    await grid.getByRole("button", { name: "Save" }).click();
    await page.getByRole("dialog").getByRole("cell", { name }).waitFor();
    await answer(page, "Approve");
    await grid.getByRole("cell", { name }).waitFor();
  }
  await page.emulateMedia({ colorScheme: "dark" });
  await grid.locator("html[style*='color-scheme: dark']").waitFor();

  await grid.getByLabel("Column to filter by").selectOption("id");
  await grid.getByLabel("Comparison").selectOption("is at least");
  await grid.getByLabel("Value to filter by").fill("2");
  await page.keyboard.press("Enter");
  await grid.getByRole("cell", { name: "Ladder" }).waitFor({ state: "detached" });
  await grid.getByLabel("Column to filter by").selectOption("tag");
  await grid.getByRole("cell", { name: "Ladder" }).waitFor();
  await grid.getByRole("searchbox").fill("a1");
  await grid.getByRole("cell", { name: "Drill" }).waitFor({ state: "detached" });

  await grid.getByRole("button", { name: "Edit" }).click();
  await grid.getByLabel("name *").fill("Tall ladder");
  await grid.getByRole("button", { name: "Save" }).click();
  await answer(page, "Decline");
  await grid.getByText("declined").waitFor();
  const names = async () => (await call("app__equipment__items__list", {})).rows.map((row) => row.name);
  assert.deepEqual(await names(), ["Ladder", "<b>Drill</b>"]);

  await grid.getByRole("button", { name: "Save" }).click();
  await answer(page, "Approve");
  await grid.getByRole("cell", { name: "Tall ladder" }).waitFor();
  assert.deepEqual([await names(), errors], [["Tall ladder", "<b>Drill</b>"], []]);
});

test("a view reaches neither the cookie, the page nor the network, and cannot approve a change", async () => {
  const [{ email, page, entries }, outside] = [await user("eve"), await listener()];
  sasha.run("app", "grant", "equipment", email, "use");
  await page.goto("/apps/timesheet");
  await page.frameLocator("iframe").getByText("Week of").waitFor();
  const view = page.frames()[1];

  const reached = await view.evaluate(async ([own, other]) => {
    const tries = {
      cookie: () => document.cookie,
      storage: () => localStorage.length,
      page: () => parent.document.title,
      sasha: () => fetch(`${own}/account`, { mode: "no-cors" }),
      network: () => fetch(`${other}/fetch`, { mode: "no-cors" }),
      image: () => Object.assign(new Image(), { src: `${other}/image` }).decode(),
      popup: () => open(`${other}/popup`).closed,
      leaving: () => top.location.replace(`${other}/top`),
    };
    const outcomes = await Promise.allSettled(Object.values(tries).map(async (attempt) => attempt()));
    return [origin, ...Object.keys(tries).filter((_, index) => outcomes[index].status === "fulfilled")];
  }, [sasha.url, outside.url]);
  assert.deepEqual(reached, ["null"]);

  const ask = (params) =>
    view.evaluate((params) => {
      parent.postMessage({ jsonrpc: "2.0", id: "test", method: "tools/call", params }, "*");
      return new Promise((resolve) => addEventListener("message", ({ data }) => data.id === "test" && resolve(data)));
    }, params);
  assert.equal((await ask({ name: "app__equipment__items__list", arguments: {} })).result.isError, true);

  // Even with a real token, which it has no way to learn, the view's call only leads to the question.
  const first = page.waitForResponse((response) => response.request().postData()?.includes(CREATE));
  const declined = ask({ name: CREATE, arguments: entry("one") });
  const { token: confirmationToken } = (await (await first).json()).question;
  await answer(page, "Decline");
  assert.doesNotMatch(JSON.stringify(await declined), /confirm_/);
  const again = ask({ name: CREATE, confirmationToken, arguments: { ...entry("one"), confirmationToken } });
  await answer(page, "Decline");
  assert.equal((await again).result.structuredContent.error.code, "APP_CONFIRMATION_DECLINED");

  const blocked = page.waitForEvent("console", (line) => line.text().includes("frame-src"));
  await view.evaluate((url) => void setTimeout(() => location.replace(url)), `${outside.url}/frame`);
  await blocked;
  await page.goto("/apps/timesheet/view");
  assert.deepEqual([await page.evaluate(() => origin), await entries(), outside.requests], ["null", [], []]);
});
