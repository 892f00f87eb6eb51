import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

/** Text that would run, or break the page, if it were taken for HTML, DOT or Mermaid. */
export const nasty = `<img src=x onerror=alert(1)>"q" &amp; --> }];`;

export class Server {
  constructor(
    readonly url: string,
    readonly token: string,
  ) {}

  async post(path: string, body: string, type = "text/csv"): Promise<unknown> {
    const headers = { Authorization: `Bearer ${this.token}`, "Content-Type": type };
    const response = await fetch(this.url + path, { method: "POST", headers, body });
    const answer = (await response.json()) as { errors?: unknown };
    expect(answer.errors).toBeUndefined();
    return answer;
  }

  async graphql<Data>(query: string, variables: object = {}): Promise<Data> {
    const answer = await this.post("/graphql", JSON.stringify({ query, variables }), "application/json");
    return (answer as { data: Data }).data;
  }

  async sql(code: string): Promise<void> {
    const submit = "mutation($code: String!) { submitJob(input: { code: $code }) { id } }";
    const { submitJob } = await this.graphql<{ submitJob: { id: string } }>(submit, { code });
    const ended = await this.graphql("query($id: ID!) { job(id: $id, waitSeconds: 120) { status error } }", submitJob);
    expect(ended).toEqual({ job: { status: "SUCCEEDED", error: null } });
  }

  async importHistory(tasks: Task[]): Promise<void> {
    await this.post("/api/v1/imports/history?name=history.csv", historyCsv(tasks));
  }
}

export interface Task {
  inputs: string[];
  output: string;
  sql?: string;
  day?: string;
}

export function historyCsv(tasks: Task[]): string {
  const rows = tasks.map(({ inputs, output, sql = "", day = "2024-03-01" }, i) =>
    [`task${i}`, `${day} 12:00:00`, `[${inputs.join(",")}]`, `[${output}]`, sql]
      .map((cell) => `"${cell.replaceAll('"', '""')}"`)
      .join(","),
  );
  return ["inst_id,end_time,input_tables,output_tables,operation_text", ...rows].join("\n");
}

/** Collects what must never happen on a page: an error in its console, an alert, or a request to another host. */
export function watch(page: Page, origin: string): string[] {
  const faults: string[] = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => {
    faults.push(`a dialog opened: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(origin) && !request.url().startsWith("data:"))
      faults.push(`asked for ${request.url()}`);
  });
  return faults;
}

/** Chromium logs each refused request as an error. This takes those that a test provoked off the list. */
export function expectRefusals(faults: string[], status: number): void {
  const logged = faults.splice(0);
  expect(logged.length).toBeGreaterThan(0);
  expect(logged.filter((fault) => !fault.includes(`status of ${status}`))).toEqual([]);
}

export async function download(page: Page, link: Locator): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), link.click()]);
  return readFile(await file.path(), "utf8");
}

/** Each test gets a server of its own, and a page that is signed in to it. */
export const test = base.extend<{ server: Server; faults: string[] }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  server: async ({}, use) => {
    const data = await mkdtemp(join(tmpdir(), "headwater-browser-"));
    const token = randomUUID();
    const binary = process.env.HEADWATER_BIN ?? resolve("../bin/headwater");
    const child = spawn(binary, ["serve", "--data", data, "--listen", "127.0.0.1:0", "--log-level", "warn"], {
      env: { ...process.env, HEADWATER_TOKEN: token },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    const [line] = (await Promise.race([once(createInterface(child.stdout), "line"), exited])) as unknown[];
    const url = /http:\/\/[\d.:]+/.exec(String(line))?.[0];
    if (!url) throw new Error(`${binary} did not start.`);
    await use(new Server(url, token));
    child.kill();
    await exited;
    await rm(data, { recursive: true });
  },
  baseURL: ({ server }, use) => use(server.url),
  faults: [
    async ({ page, server }, use) => {
      await page.request.post("/session", { data: { token: server.token } });
      const faults = watch(page, server.url);
      await use(faults);
      expect(faults).toEqual([]);
      expect(await page.locator("img[src=x]").count()).toBe(0);
    },
    { auto: true },
  ],
});
