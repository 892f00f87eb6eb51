import { expect } from "@playwright/test";
import { download, expectRefusals, historyCsv, nasty, test } from "./fixtures";

const history = historyCsv([
  {
    inputs: ["shop.ods_user_info"],
    output: "shop.dwd_contact",
    sql: `INSERT OVERWRITE TABLE shop.dwd_contact SELECT uid, concat(email, '${nasty}') AS mail FROM shop.ods_user_info`,
  },
  {
    inputs: ["shop.dwd_contact"],
    output: "shop.ads_mailing",
    sql: "INSERT OVERWRITE TABLE shop.ads_mailing SELECT mail AS address FROM shop.dwd_contact WHERE uid > 0",
  },
  { inputs: ["shop.ads_mailing"], output: "shop.ads_report", sql: "INSERT INTO shop.ads_report SELEC broken" },
]);

test("from sign-in through an import, search and column lineage to running SQL", async ({ page, server, faults }) => {
  await test.step("sign in", async () => {
    await page.context().clearCookies();
    await page.goto("/");
    await page.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toHaveText("that token is wrong, has expired or was revoked");
    await page.getByLabel("Token").fill(server.token);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("heading", { name: "Welcome to Headwater" })).toBeVisible();
    expectRefusals(faults, 401);
  });

  await test.step("drop an export on the empty console", async () => {
    const dataTransfer = await page.evaluateHandle((rows) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([rows], "<b>week.csv"));
      return transfer;
    }, `${history}\nlate,soon,[shop.a],[shop.b],`);
    await page.getByRole("heading", { level: 1 }).dispatchEvent("drop", { dataTransfer });
    await expect(page.getByRole("heading", { name: "<b>week.csv" })).toBeVisible();
    await expect(page.getByText("3 tasks added from 4 rows, 1 rejected")).toBeVisible();
    await expect(page.getByText(/Line 5: .*soon/)).toBeVisible();
  });

  await test.step("search by keyboard, with a slip", async () => {
    await page.keyboard.press("/");
    await page.keyboard.type("contcat");
    await expect(page.getByRole("option").first()).toContainText("shop.dwd_contact");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("shop.dwd_contact");
  });

  await test.step("follow a column, and see the SQL behind an edge", async () => {
    await page.getByRole("link", { name: "Explore lineage" }).click();
    const contact = page.getByRole("group", { name: "shop.dwd_contact", exact: true });
    await contact.getByTitle("Columns").click();
    await contact.getByTitle("Follow mail").click();
    await expect(page.getByTitle("Follow email")).toBeVisible();
    await expect(page.getByTitle("Follow address")).toBeVisible();
    const details = page.getByRole("complementary", { name: "Details" });
    await expect(details).toContainText(nasty);

    await page.reload();
    await page.getByLabel("shop.ods_user_info.email feeds shop.dwd_contact.mail").click({ force: true });
    await expect(details).toContainText("task0");
    await expect(details.locator(".code")).toContainText(`concat(email, '${nasty}') AS mail FROM shop.ods_user_info`);
  });

  await test.step("see what could not be traced", async () => {
    await page.getByRole("link", { name: "Coverage" }).click();
    await page.getByRole("button", { name: "Unreadable" }).click();
    await expect(page.locator(".code")).toContainText("SELEC broken");
  });

  await test.step("run SQL and download its result", async () => {
    await page.getByRole("link", { name: "SQL", exact: true }).click();
    await page
      .getByRole("textbox", { name: "SQL" })
      .fill(
        `SELECT '${nasty}' AS \`<b>\`, '=1+1' AS f, count(*) AS n FROM information_schema.tasks_history WHERE inst_id LIKE 'task%';`,
      );
    await page.keyboard.press("Control+Enter");
    await expect(page.getByRole("cell")).toHaveText(["1", nasty, "=1+1", "3"]);
    await expect(page.getByRole("columnheader").nth(1)).toContainText("<b>");
    await page.getByRole("button", { name: "Download" }).click();
    const csv = await download(page, page.getByRole("link", { name: "CSV", exact: true }));
    expect(csv).toContain("onerror=alert(1)");
    expect(csv).not.toContain(",=1+1");
  });

  await test.step("sign out", async () => {
    await page.getByTitle("Sign out").click();
    await expect(page.getByLabel("Token")).toBeVisible();
    expect((await page.request.post("/graphql", { data: { query: "{ viewer { name } }" } })).status()).toBe(401);
    // Requests that were under way at sign-out may be refused.
    await page.goto("about:blank");
    faults.push(...faults.splice(0).filter((fault) => !fault.includes("status of 401")));
  });
});

test("a refused file says why, can be tried again with an option, and undone", async ({ page, faults }) => {
  await page.goto("/import");
  const rows = "inst_id,end_time,input_tables,output_tables\ni1,03/04/2024 10:00:00,[p.a],[p.b]\n";
  await page
    .getByLabel("Task history")
    .setInputFiles({ name: "dates.csv", mimeType: "text/csv", buffer: Buffer.from(rows) });
  await expect(page.getByRole("alert").first()).toContainText("03/04/2024");
  expectRefusals(faults, 422);
  await page.getByText("How to read the file").click();
  await page.getByLabel("Dates such as").selectOption("Day first");
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByText("1 task added from 1 row. They ran from 2024-04-03")).toBeVisible();
  await page.getByRole("button", { name: "Undo" }).first().click();
  await page.getByRole("button", { name: "Undo the import" }).click();
  await expect(page.getByText("Undone")).toBeVisible();
  await page.getByRole("link", { name: "Home" }).click();
  await expect(page.getByRole("heading", { name: "Welcome to Headwater" })).toBeVisible();
});

test("GraphiQL runs an example, in the theme that was chosen", async ({ page, server }) => {
  await server.importHistory([{ inputs: ["shop.source"], output: "shop.copy" }]);
  await page.goto("/");
  await page.getByTitle("Use the dark theme").click();
  await page.goto("/graphiql");
  // GraphiQL shows the button before its editors have loaded, and ignores it until then.
  await expect(async () => {
    await page.getByRole("button", { name: /Execute query/ }).click();
    await expect(page.getByRole("region", { name: "Result Window" })).toContainText("shop.source", { timeout: 5000 });
  }).toPass({ timeout: 60_000 });
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("a server that stops answering is reported, and can be asked again", async ({ page, faults }) => {
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "Welcome to Headwater" })).toBeVisible();
  await page.context().setOffline(true);
  await page.getByRole("link", { name: "Tags and terms" }).click();
  await expect(page.getByRole("alert")).toContainText("The server does not answer");
  expect(faults.splice(0).filter((fault) => !fault.includes("ERR_INTERNET_DISCONNECTED"))).toEqual([]);
  await page.context().setOffline(false);
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByText("No tags yet")).toBeVisible();
});
