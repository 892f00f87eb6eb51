// Photographs every page of a running server, light and dark, into web/screenshots. It changes nothing there.
import { expect, test, type Page } from "@playwright/test";
import { Server, watch } from "./fixtures";

const { HEADWATER_SERVER = "http://127.0.0.1:8470", HEADWATER_TOKEN = "", SCREENSHOTS = "screenshots" } = process.env;
const server = new Server(HEADWATER_SERVER, HEADWATER_TOKEN);

interface Overview {
  mostReadTables: { table: string }[];
  jobs: { nodes: { id: string }[] };
  workflows: { name: string; nodes: { name: string }[] }[];
}

interface Upstream {
  lineage: { edges: { source: string; target: string }[] };
  columnLineage: { edges: { targetTable: string; targetColumn: string }[] };
}

/** A table that is only observed has no rows, and so no such button. */
async function clickIfOffered(page: Page, name: string): Promise<void> {
  await page.getByRole("tablist").waitFor();
  for (const button of await page.getByRole("button", { name }).all()) await button.click();
}

/** The address of each picture, and what to do there first. The subjects are the busiest table and one that it feeds. */
async function scenes(): Promise<Record<string, [string, ((page: Page) => Promise<void>)?]>> {
  const { mostReadTables, jobs, workflows } = await server.graphql<Overview>(
    "{ mostReadTables(first: 1) { table } jobs(first: 1) { nodes { id } } workflows { name nodes { name } } }",
  );
  const hub = mostReadTables[0]?.table ?? "";
  const { lineage, columnLineage } = await server.graphql<Upstream>(
    `query($hub: String!) {
      lineage(table: $hub, direction: DOWNSTREAM, depth: 1, limit: 5, fold: true) { edges { source target } }
      columnLineage(table: $hub, direction: DOWNSTREAM, depth: 1, limit: 200, fold: true) { edges { targetTable targetColumn } }
    }`,
    { hub },
  );
  const table = lineage.edges[0]?.target ?? hub;
  const { targetTable = table, targetColumn = "" } = columnLineage.edges[0] ?? {};
  const at = (path: string, query: Record<string, string>): string =>
    `${path}?${new URLSearchParams(query).toString()}`;
  const word = hub.split(/[._]/).at(-2) ?? hub;
  const job = jobs.nodes[0]?.id ?? "";
  return {
    home: ["/"],
    access: ["/access"],
    users: ["/access?tab=users"],
    audit: ["/access?tab=audit"],
    workflows: ["/workflows"],
    ...Object.fromEntries(
      workflows
        .slice(0, 1)
        .flatMap(({ name, nodes }) =>
          ["graph", "grid", "runs", "versions"].map((tab) => [
            `workflow-${tab}`,
            [at(`/workflows/${name}`, { tab, node: nodes.at(-1)?.name ?? "" })],
          ]),
        ),
    ),
    "quick-search": ["/", (page) => page.getByRole("combobox").fill(word)],
    search: [at("/search", { text: word })],
    functions: ["/search?kind=functions&text=json"],
    ...Object.fromEntries(
      ["overview", "sample", "partitions", "activity", "schema"].map((tab) => [
        `table-${tab}`,
        [at("/table", { name: hub, tab })],
      ]),
    ),
    "table-load": [at("/table", { name: hub }), (page) => clickIfOffered(page, "Load a file")],
    "table-profile": [
      at("/table", { name: hub, tab: "profile" }),
      (page) => clickIfOffered(page, "Compute the profile"),
    ],
    "table-edit": [
      at("/table", { name: hub }),
      (page) => page.getByRole("button", { name: "Edit", exact: true }).click(),
    ],
    "explorer-start": ["/explore"],
    explorer: [at("/explore", { table })],
    "explorer-hub": [at("/explore", { table: hub, selected: hub, list: "down" })],
    "explorer-edge": [at("/explore", { table, source: hub, target: table })],
    "explorer-column": [at("/explore", { table: targetTable, open: targetTable, column: targetColumn })],
    glossary: ["/glossary"],
    sql: [at("/sql", job ? { job } : { code: `INSERT INTO ${table}\nSELECT * FROM ${hub};` })],
    jobs: ["/jobs"],
    job: [`/jobs/${job || "none"}`],
    history: ["/history"],
    coverage: ["/coverage"],
    import: ["/import"],
    graphiql: ["/graphiql"],
  };
}

test.use({ baseURL: server.url });

test("every page, light and dark", async ({ page }) => {
  async function photograph(name: string): Promise<void> {
    await page.getByRole("heading").or(page.getByRole("tab")).first().waitFor();
    // Requests that follow a pause in typing have no sign before they start.
    await page.waitForTimeout(500);
    await expect(page.locator("[aria-busy]")).toHaveCount(0);
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
      await page.screenshot({ path: `${SCREENSHOTS}/${name}-${colorScheme}.png` });
    }
  }
  await page.goto("/");
  await photograph("sign-in");
  await page.request.post("/session", { data: { token: server.token } });
  const faults = watch(page, server.url);
  await server.graphql("{ searchIndex(waitSeconds: null) { current } }");
  for (const [name, [address, prepare]] of Object.entries(await scenes())) {
    await page.goto(address);
    await prepare?.(page);
    await photograph(name);
  }
  expect(faults).toEqual([]);
});
