import { expect, type Page } from "@playwright/test";
import { expectRefusals, nasty, test } from "./fixtures";

async function confirm(page: Page, action: string): Promise<void> {
  await page.getByRole("dialog").getByRole("button", { name: action }).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

test("an admin adds an analyst, who sees and does only what the role allows", async ({ page, server, faults }) => {
  await server.sql(`CREATE PROJECT sales; CREATE PROJECT hr; CREATE TABLE hr.staff AS SELECT 41 AS n;
    USE sales; CREATE TABLE orders AS SELECT n FROM hr.staff;
    USE hr; CREATE TABLE pay AS SELECT n FROM sales.orders`);
  await page.goto("/access?tab=users");
  await page.getByRole("button", { name: "New user" }).click();
  await page.getByRole("textbox", { name: /^Name/ }).fill("Li");
  await confirm(page, "Add the user");
  await page.getByRole("button", { name: "Set a role" }).click();
  await page.getByRole("textbox", { name: /^Project/ }).fill("sales");
  await page.getByRole("combobox", { name: /^Role/ }).selectOption("Analyst");
  await confirm(page, "Set the role");
  await page.getByRole("button", { name: "New token" }).click();
  await page.getByLabel("What it is for").fill(nasty);
  await confirm(page, "Make the token");
  const token = await page.getByText(/^hwt_/).innerText();
  await page.getByRole("tab", { name: "Audit log" }).click();
  await expect(page.getByRole("row", { name: /admin setRole sales li/ })).toBeVisible();

  await page.request.post("/session", { data: { token } });
  const paths = [
    "/",
    "/search",
    "/quality",
    "/glossary",
    "/code",
    "/jobs",
    "/workflows",
    "/history",
    "/coverage",
    "/sources",
    "/import",
  ];
  for (const path of [...paths, "/table?name=sales.orders", "/explore?table=sales.orders"]) {
    await page.goto(path);
    await expect(page.getByRole("link", { name: "li", exact: true })).toBeVisible();
    await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
    await expect(page.getByRole("alert"), path).toHaveCount(0);
    await expect(page.locator("main"), path).not.toContainText("pay");
  }
  await expect(page.locator("main")).toContainText("staff");
  await expect(page.getByText("in projects where you have no role").first()).toBeVisible();
  await page.goto("/sql?code=DROP TABLE orders");
  await page.getByRole("button", { name: "Run" }).click();
  await expect(page.getByText("li may not write in project sales").first()).toBeVisible();

  await page.goto("/access");
  await expect(page.getByText("Analyst in sales")).toBeVisible();
  await expect(page.getByRole("tab")).toHaveCount(1);
  await page.getByTitle(/^Revoke token/).click();
  await page.getByRole("button", { name: "Yes, for good" }).click();
  await expect(page.getByRole("button", { name: "Sign in" })).toBeVisible();
  await page.waitForLoadState("networkidle");
  expectRefusals(faults, 401);
});
