// Each test gets a real server with a database of its own, and fails if the browser's console is not clean.
import { createServer } from "node:http";
import { once } from "node:events";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { startServer } from "./server.js";

export { expect };
export const EMAIL = "owner@example.com";
export const PASSWORD = "correct horse";

export async function signIn(page, email = EMAIL, password = PASSWORD) {
  await page.getByLabel("Email address").fill(email);
  await page.getByLabel("Password", { exact: true }).fill(password);
  await page.getByRole("button", { name: "Sign in", exact: true }).click();
}

export async function unfold(page, ...titles) {
  for (const title of titles) {
    const summary = page.locator("summary", { hasText: title }).first();
    if ((await summary.locator("..").getAttribute("open")) === null) await summary.click();
  }
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const field = (page, label) => page.getByLabel(label, { exact: true });

/** Runs axe in both themes, on a desktop and on a phone, where the page must also fit. SCREENSHOTS names a folder to keep pictures in. */
export async function inspect(page, name) {
  for (const [width, colorScheme] of [[360, "dark"], [360, "light"], [1200, "dark"], [1200, "light"]]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}-${colorScheme}.png`, fullPage: true, caret: "initial" });
    // Fetching style sheets, as axe would, is a thing that the pages' policy forbids.
    const { violations } = await new AxeBuilder({ page }).options({ preload: false }).setLegacyMode().analyze();
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes.slice(0, 3).map((node) => node.html.slice(0, 200)).join(" ")}`);
    expect.soft(found, `${name} at ${width}, ${colorScheme}`).toEqual([]);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), `${name} fits`).toBeLessThanOrEqual(width);
  }
}

export const test = base.extend({
  settings: [{}, { option: true }],

  server: async ({ settings }, use) => {
    const server = await startServer(settings);
    await use(server);
    await server.stop();
  },

  baseURL: ({ server }, use) => use(server.url),

  /** A site on loopback for links to lead to. It shows the path that was asked for. */
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern to find a fixture's needs.
  site: async ({}, use) => {
    const site = createServer((request, response) => response.end(`${request.method} ${request.url}`)).listen(0, "127.0.0.1");
    await once(site, "listening");
    await use(`http://127.0.0.1:${site.address().port}`);
    site.close().closeAllConnections();
  },

  page: async ({ page }, use) => {
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("dialog", (dialog) => complaints.push(`dialog: ${dialog.message()}`));
    page.on("console", (message) => {
      // Chromium also logs the status of a page that rightly refuses something.
      const isRefusal = /status of 4\d\d/.test(message.text()) && !/assets|favicon|qr\./.test(message.location().url);
      if (["error", "warning"].includes(message.type()) && !isRefusal) complaints.push(message.text());
    });
    await use(page);
    expect(complaints).toEqual([]);
  },

  /** Signs the page in, and calls the API as the same user. */
  api: async ({ server, page }, use) => {
    server.run(["user", "add", EMAIL, "--admin", "--password-stdin"], PASSWORD);
    const headers = { authorization: `Bearer ${server.run(["key", "add", EMAIL])}` };
    await page.goto("/app/");
    await signIn(page);
    await expect(field(page, "Address to shorten")).toBeVisible();
    await use(async (path, body, method = body ? "POST" : "GET") => {
      const response = await fetch(`${server.url}/api${path}`, { method, headers, body: JSON.stringify(body) });
      expect(response.ok, await response.clone().text()).toBe(true);
      return response.json().catch(() => null);
    });
  },
});

/** Declares the tests twice: with JavaScript, and without. */
export function withAndWithoutScripts(declare) {
  for (const javaScriptEnabled of [true, false]) {
    test.describe(javaScriptEnabled ? "with scripts" : "without scripts", () => {
      test.use({ javaScriptEnabled });
      declare(javaScriptEnabled);
    });
  }
}
