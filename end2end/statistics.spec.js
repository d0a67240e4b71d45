import { readFileSync } from "node:fs";
import { expect, field, press, test, unfold, withAndWithoutScripts } from "./fixtures.js";

const IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1";
const figures = (page) => page.locator(".figure");
const list = (page, title) => page.locator("section", { has: page.getByRole("heading", { name: title, exact: true }) });

async function click(page, api, site) {
  await api("/links", { url: `${site}/hidden`, alias: "a", tags: ["t"], rules: [{ when: { os: ["iOS"] }, url: `${site}/hidden-too` }] });
  await api("/links", { url: site, alias: "b" });
  for (const path of ["/a", "/a", "/b?utm_source=%3Cimg%20src%3Dx%3E"]) await page.goto(path);
  const headers = { "user-agent": IPHONE, "x-forwarded-for": "129.187.255.1", referer: 'https://example.com/"><script>' };
  await page.request.get("/a?qr", { headers });
  await page.request.get("/a", { headers: { "user-agent": "Googlebot/2.1" } });
  await expect.poll(async () => (await api("/stats")).bots).toBe(1);
}

withAndWithoutScripts(() => {
  test("real redirects become the numbers on the chart, and every row filters", async ({ page, api, site }) => {
    await click(page, api, site);
    await page.goto("/app/stats");
    await expect(figures(page)).toHaveText(["4", /^[23]$/, "1"]);
    const bars = await page.locator(".chart td").allTextContents();
    expect([bars.length, bars.reduce((sum, clicks) => sum + Number(clicks), 0)]).toEqual([30, 4]);
    await expect(list(page, "Campaign sources")).toContainText("<img src=x>");

    await list(page, "Top links").getByText("/a").click();
    await expect(figures(page).first()).toHaveText("3");
    await list(page, "Countries").getByText("Germany").click();
    await list(page, "Clicked or scanned").getByText("QR code").click();
    await expect(page).toHaveURL(/link=1&country=DE&via=qr/);
    await expect(figures(page)).toHaveText(["1", "1", "0"]);
    await expect(list(page, "Referrers").locator("bdi")).toHaveText(["example.com"]);
    await field(page, "Remove filter Country Germany").click();
    await expect(page).toHaveURL(/link=1&via=qr$/);

    await page.goto("/app/tags");
    await field(page, "Statistics of t").click();
    await expect(figures(page).first()).toHaveText("3");
  });

  test("presets, custom ranges and intervals change the chart, and a bad one is named", async ({ page, api }) => {
    await api("/links");
    await page.goto("/app/stats");
    await page.getByRole("link", { name: "7 days" }).click();
    await expect(page.locator(".chart td")).toHaveCount(7);
    await unfold(page, "Custom");
    await field(page, "From").fill("2026-10-25");
    await field(page, "To").fill("2026-10-24");
    await field(page, "Time zone").fill("Europe/Berlin");
    await press(page, "Apply range");
    await expect(field(page, "To")).toHaveAccessibleDescription("The range ends before it begins.");
    await field(page, "To").fill("2026-10-26");
    await press(page, "Apply range");
    await expect(page.locator(".chart td")).toHaveCount(49);
    await page.getByRole("link", { name: "Day", exact: true }).click();
    await expect(page.locator(".chart th")).toHaveText(["Sun 25 Oct 2026", "Mon 26 Oct 2026"]);
    await page.goto("/app/stats?tag=t&device=phone");
    await expect(page.getByRole("alert")).toContainText("“phone” is not a device");
    await page.getByRole("link", { name: "Start again" }).click();
    await expect(page).toHaveURL(/stats\?tag=t$/);
  });
});

test("bars show their value, and the latest clicks refresh by themselves", async ({ page, api, site }) => {
  await click(page, api, site);
  await page.goto("/app/stats?range=all&interval=month");
  await page.locator(".slot").last().hover({ force: true });
  await expect(page.locator(".tip")).toContainText(/\d clicks?/);
  await expect(page.locator(".latest li")).toHaveCount(4);
  await page.request.get("/b");
  await expect(page.locator(".latest li")).toHaveCount(5);
});

test("the view and its rows download as CSV", async ({ page, api, site }) => {
  await click(page, api, site);
  await page.goto("/app/stats?device=desktop");
  const download = async (name) => {
    await unfold(page, "Export");
    const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
    return readFileSync(await file.path(), "utf8").trim().split("\n");
  };
  expect(await download("These figures")).toEqual(expect.arrayContaining(["total,clicks,3", "link,a,2", "os,Linux,3"]));
  expect(await download("Every click")).toHaveLength(4);
});

test("a download is named after its view", async ({ page, api }) => {
  await api("/links", { url: "example.com", tags: ["sale/été"] });
  await page.goto("/app/stats?tag=sale/été&from=2026-10-01&to=2026-10-31");
  await unfold(page, "Export");
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Every click" }).click()]);
  expect(file.suggestedFilename()).toBe("clicks-sale-été-2026-10-01-to-2026-10-31.csv");
});

test("a link's statistics show a tag's chip only if the link carries it", async ({ page, api, site }) => {
  await click(page, api, site);
  await page.goto("/app/stats?tag=t&link=1");
  await expect(page.locator(".chip")).toHaveText(["Tag t", "Link a"]);
  await page.goto("/app/stats?tag=t&link=2");
  await expect(page.locator(".chip")).toHaveText(["Link b"]);
});

test("a tag's links and its statistics lead to each other, and a link's lead to sharing", async ({ page, api, site }) => {
  await click(page, api, site);
  await page.goto("/app/?tag=t");
  await page.getByRole("link", { name: "Statistics of the tag t" }).click();
  await expect(figures(page).first()).toHaveText("3");
  await page.getByRole("link", { name: "Links with this tag" }).click();
  await page.locator(".links .clicks").click();
  await page.getByRole("link", { name: "Share statistics" }).click();
  await expect(page.locator(":target").getByRole("button", { name: "Share statistics" })).toBeInViewport();
});

test("a shared page is in its reader's time zone, unless its address names one", async ({ page, api }) => {
  await api("/links", { url: "example.com" });
  await page.goto("/app/links/1");
  await press(page, "Share statistics");
  const shared = await page.locator(".shared").innerText();
  await page.context().clearCookies();
  for (const [query, zone] of [["", "Europe/Berlin"], ["?tz=Asia/Kathmandu", "Asia/Kathmandu"]]) {
    await page.goto(shared + query, { waitUntil: "commit" });
    await expect(page.locator(".heading .muted")).toContainText(zone);
    await page.getByRole("link", { name: "7 days" }).click();
    await expect(page.locator(".chart td")).toHaveCount(7);
    await expect(page.locator(".heading .muted")).toContainText(zone);
  }
  await page.goto(`${shared}?zone=Etc/Unknown`);
  await expect(page.locator(".heading .muted"), "for a browser whose zone is unknown here").toContainText("UTC");
});

test("shared statistics need no sign-in, hide destinations, and can be revoked and reset", async ({ page, api, site }) => {
  await click(page, api, site);
  await page.goto("/app/links/1");
  await press(page, "Share statistics");
  const shared = await page.locator(".shared").innerText();
  for (const query of ["", "?link=2", `?destination=${site}/guess`]) {
    const html = await (await fetch(shared + query)).text();
    expect(html).toMatch(/class="figure">(<!>)?3</);
    expect(html).not.toContain("/hidden");
  }
  await press(page, "Stop sharing");
  await expect(page.locator(".notice")).toContainText("private again");
  expect((await fetch(shared)).status).toBe(404);

  await unfold(page, "Reset statistics");
  await press(page, "Erase all clicks");
  await expect(figures(page)).toHaveText(["0", "0", "0"]);
});
