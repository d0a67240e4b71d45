// Every page, empty and full, passes axe in both themes and fits a phone.
import { expect, field, inspect, press, signIn, test, unfold } from "./fixtures.js";

async function tour(page, pages) {
  for (const [name, path] of Object.entries(pages)) {
    await page.goto(path);
    await inspect(page, name);
  }
}

async function signInToSample(page, server) {
  const password = server.run(["sample", "--clicks", "20000"]).split(" ").pop();
  await page.goto("/app/");
  await signIn(page, "sample@example.com", password);
  await expect(page.locator(".links li")).toHaveCount(25);
}

test("pages before signing in", async ({ page, server }) => {
  await tour(page, { directions: "/", "set-up": server.setUpLink, missing: "/app/nothing" });
  server.run(["user", "add", "someone@example.com", "--password-stdin"], "a password");
  await page.goto("/");
  await signIn(page);
  await expect(page.getByRole("alert")).toBeVisible();
  await inspect(page, "sign-in");
});

test("empty pages", async ({ page, api }) => {
  await api("/links");
  await tour(page, { "home-empty": "/app/", "stats-empty": "/app/stats", "tags-empty": "/app/tags", settings: "/app/settings", keys: "/app/keys" });
  await field(page, "Name").fill("Newsletter tool");
  await press(page, "Create key");
  await expect(page.locator("#secret")).toBeVisible();
  await inspect(page, "keys-new");
});

test("full lists", async ({ page, server }) => {
  await signInToSample(page, server);
  await tour(page, { home: "/app/", tags: "/app/tags", link: "/app/links/60" });
});

test("full statistics", async ({ page, server }) => {
  await signInToSample(page, server);
  await tour(page, { stats: "/app/stats" });
  await page.goto("/app/links/60");
  await press(page, "Share statistics");
  await tour(page, { shared: `${await page.locator(".shared").innerText()}?country=DE&range=7d&tz=UTC` });
});

test("very long and non-Latin text, with everything unfolded", async ({ page, api }) => {
  const long = { url: `https://例え.example/${"とても長い道/".repeat(30)}`, title: "عنوان طويل جدًا ".repeat(20), tags: ["W".repeat(64), "日本語", "עברית"] };
  await api("/links", { ...long, alias: "W".repeat(64), password: "p", max_clicks: 3, rules: [{ when: { os: ["iOS"] }, url: "example.org" }] });
  await api(`/links/${"W".repeat(64)}`, { url: `example.com/${"x".repeat(900)}`, expires_at: "2090-01-01T00:00:00Z" }, "PATCH");
  await api("/links", { ...long, alias: "메뉴🍜", enabled: false });
  await field(page, "Address to shorten").fill("example.com");
  await press(page, "Shorten");
  await field(page, "Select 메뉴🍜").check();
  await unfold(page, "Options");
  await inspect(page, "home-long");
  await tour(page, { "tags-long": "/app/tags", "stats-long": "/app/stats?link=1" });
  await page.goto("/app/links/1");
  await page.locator(".fold").evaluateAll((folds) => folds.forEach((fold) => (fold.open = true)));
  await inspect(page, "link-long");
});

test("the pages that visitors see", async ({ page, api }) => {
  const links = { locked: { password: "p" }, soon: { starts_at: "2090-01-01T00:00:00Z" }, off: { enabled: false }, once: { max_clicks: 1 }, open: {} };
  await api("/links/bulk", { links: Object.entries(links).map(([alias, fields]) => ({ alias, url: `example.com/${"long/".repeat(30)}`, ...fields })) });
  await tour(page, { "visit-missing": "/nothing", "visit-locked": "/locked", "visit-soon": "/soon", "visit-off": "/off", "visit-preview": "/open+" });
  await page.setExtraHTTPHeaders({ purpose: "prefetch" });
  await tour(page, { "visit-once": "/once" });
});

test("a page with its assets is light, fingerprinted and from this host alone", async ({ page, server, browser }) => {
  await signInToSample(page, server);
  const storageState = await page.context().storageState();
  for (const path of ["/app/", "/app/stats", "/app/links/60", "/app/settings"]) {
    const uncached = await (await browser.newContext({ storageState })).newPage();
    const requests = [];
    uncached.on("request", (request) => requests.push(request));
    await uncached.goto(server.url + path);
    let bytes = 0;
    for (const request of [...requests]) {
      bytes += (await request.sizes()).responseBodySize;
      expect(new URL(request.url()).origin).toBe(server.url);
      if (request.url().includes("/assets/")) expect((await request.response()).headers()["cache-control"]).toContain("immutable");
    }
    console.log(`${path}: ${bytes} bytes`);
    expect(bytes).toBeLessThan(40_000);
    await uncached.close();
  }
});
