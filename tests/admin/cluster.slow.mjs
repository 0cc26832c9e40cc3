// The dashboard of one node among two.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { startCluster } from "../cluster/cluster.mjs";
import { startBrowser } from "../support/browser.mjs";
import { root } from "../support/server.mjs";
import { until } from "../survive/stage.mjs";
import { adminToken } from "../survive/teller.mjs";

test("a node links to the other, and draining it takes the playground's client there", async (t) => {
  const schema = join(root, "tests/admin/bazaar.schema");
  const [{ nodes }, browser] = await Promise.all([startCluster(t, [[schema], [schema]]), startBrowser()]);
  t.after(() => browser.close());
  const [here, there] = nodes;
  const page = await browser.newPage();
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const follow = (name) => page.getByRole("link", { name, exact: true }).click();
  await page.goto(`${here.origin}/admin/#/playground`);
  await page.getByLabel("Admin token").fill(adminToken(there));
  await press("Sign in");
  await there.admin("drain");
  await until(async () => (await here.admin("nodes")).some(({ draining }) => draining));
  await press("Join");
  await page.getByText("bazaar, seat 0").waitFor();
  const [room] = await here.ownRooms();
  await there.admin("undrain");
  await until(async () => !(await here.admin("nodes")).some(({ draining }) => draining));

  await follow("overview");
  const table = page.getByRole("region", { name: "Nodes" });
  assert.match(await table.getByRole("link").getAttribute("href"), new RegExp(`:${there.port}/admin/$`));
  await press("Drain", table);
  await press("Drain", page.getByRole("dialog"));
  await table.getByText("draining").waitFor();
  await until(async () => (await there.admin("connections")).some((each) => each.room === room && each.name === "Tester 1"));

  await here.stop();
  await page.getByText("No answer").waitFor();
});
