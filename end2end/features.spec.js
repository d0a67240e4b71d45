import { expect, field, press, test, unfold, withAndWithoutScripts } from "./fixtures.js";

async function edit(page, section, change) {
  await page.goto("/app/links/1");
  if (section) await unfold(page, section);
  await change();
  await press(page, "Save changes");
  await expect(page.locator(".notice")).toContainText("Your changes are saved");
}

async function arrives(page, path, text) {
  await page.goto(path);
  await expect(page.locator("body")).toContainText(text);
}

withAndWithoutScripts((hasScripts) => {
  test("a one-time link with a password and a long code opens once", async ({ page, api, site }) => {
    await field(page, "Address to shorten").fill(`${site}/secret`);
    await unfold(page, "Options", "Password and click limit");
    await field(page, "Link password").fill("sesame");
    await field(page, "Click limit").fill("1");
    await page.getByLabel("22-character code").check();
    await press(page, "Shorten");
    await expect(page.locator(".made")).toHaveText(/\/\w{22}$/);
    const { code } = (await api("/links")).links[0];

    await arrives(page, `/${code}+`, "Its destination is private");
    await page.getByRole("link", { name: "Continue" }).click();
    await field(page, "Password").fill("wrong");
    await press(page, "Continue");
    await expect(page.getByRole("alert")).toContainText("not right");
    await field(page, "Password").fill("sesame");
    await press(page, "Continue");
    await expect(page.locator("body")).toHaveText("GET /secret");
    await arrives(page, `/${code}`, "used up");

    await edit(page, "Password and click limit", async () => {
      await field(page, "Remove the password").check();
      await field(page, "Click limit").clear();
    });
    await arrives(page, `/${code}`, "GET /secret");
  });

  test("rules are added, ordered, tested and removed", async ({ page, api, site }) => {
    await api("/links", { url: `${site}/main`, alias: "go" });
    const rule = (number) => page.getByRole("group", { name: `Rule ${number}` });
    await edit(page, "Rules", async () => {
      await field(rule(1), "Send to").fill(`${site}/desktop`);
      await field(rule(1), "Desktop").check();
      await press(page, "Add another rule");
      await field(rule(2), "Send to").fill(`${site}/english`);
      await field(rule(2), "Languages").fill("English");
      await press(page, "Save changes");
      await expect(field(rule(2), "Languages")).toHaveAccessibleDescription(/not a language code/);
      await field(rule(2), "Languages").fill("en, de");
    });
    await arrives(page, "/go", "GET /desktop");
    await edit(page, "Rules", () => rule(2).getByLabel("Position").selectOption("1"));
    await arrives(page, "/go", "GET /english");

    await page.goto("/app/links/1");
    await unfold(page, "Test as a visitor");
    await field(page, "Their device").selectOption("mobile");
    await field(page, "Their language").fill("de-AT");
    if (!hasScripts) await press(page, "Test");
    await expect(page.locator("#verdict")).toHaveText(`They go by rule 1 to ${site}/english`);

    await edit(page, "Rules", () => field(rule(1), "Remove this rule").check());
    expect((await api("/links/go")).rules).toEqual([{ when: { device: ["desktop"] }, url: `${site}/desktop` }]);
  });

  test("a rename keeps the old address, and the history reverts it", async ({ page, api, site }) => {
    await api("/links", { url: `${site}/page`, alias: "old" });
    await edit(page, null, () => field(page, "Alias").fill("new"));
    await expect(page.locator(".history")).toContainText(/Alias old → new.*owner@example.com, just now/);
    await arrives(page, "/old", "GET /page");
    await page.goto("/app/links/1");
    await press(page, "Revert change 1");
    await expect(page.getByRole("heading", { level: 1 })).toContainText("/old");
    await arrives(page, "/new+", `${site}/page`);
  });
});

test("a schedule holds a link back, and its fallback takes over", async ({ page, api, site }) => {
  await api("/links", { url: `${site}/sale`, alias: "sale", expires_at: "2090-01-01T00:00:00Z" });
  await edit(page, "Start time and fallback", async () => {
    await field(page, "Starts").fill("2091-01-01T12:00");
    await press(page, "Save changes");
    await expect(field(page, "Starts")).toHaveAccessibleDescription("The start must come before the expiry.");
    await field(page, "Starts").fill("2089-01-01T12:00");
    await field(page, "Fallback").fill(`${site}/over`);
  });
  await arrives(page, "/sale", "1 January 2089 at 11:00 UTC");
  await page.goto("/app/");
  await field(page, "Select sale").check();
  await press(page, "Expire");
  await expect(page.locator(".links")).toContainText("Expired");
  await arrives(page, "/sale", "GET /over");
  await edit(page, null, () => field(page, "In a month").check());
  await arrives(page, "/sale", "GET /sale");
});

test("a campaign, forwarding and a status shape the redirect", async ({ page, api, site }) => {
  await api("/links", { url: `${site}/docs?sig=a%2fb`, alias: "d" });
  await edit(page, "Campaign (UTM)", () => field(page, "Source").fill("spring mail"));
  await edit(page, "Forwarding and redirect status", async () => {
    await field(page, "Always").check();
    await page.getByLabel("Forward the path").check();
    await field(page, "Redirect status").selectOption("308");
    await expect(field(page, "Redirect status")).toHaveAccessibleDescription(/repeat visits are not counted/);
  });
  await arrives(page, "/d/intro?x=1", "GET /docs/intro?sig=a%2fb&utm_source=spring+mail&x=1");
  expect((await page.request.get("/d", { maxRedirects: 0 })).status()).toBe(308);
});

test("a campaign moves with its link to another page, unless the address says otherwise", async ({ page, api }) => {
  await api("/links", { url: "https://example.com/spring?utm_source=mail&utm_medium=email", alias: "sale" });
  for (const [typed, saved = typed] of [
    ["example.com/summer?size=2", "https://example.com/summer?size=2&utm_source=mail&utm_medium=email"],
    ["https://example.com/autumn?utm_source=poster"],
    ["https://example.com/autumn"],
  ]) {
    await edit(page, null, () => field(page, "Destination").fill(typed));
    expect((await api("/links/sale")).url).toBe(saved);
  }
});

test("a split keeps the browser on one variant, and a card goes to preview bots", async ({ page, api, site }) => {
  await api("/links", { url: site, alias: "ab" });
  await edit(page, "A/B split", async () => {
    await field(page, "Variant 1").fill(`${site}/a`);
    await field(page, "Variant 2").fill(`${site}/b`);
    await unfold(page, "Social card");
    await field(page, "Card title").fill("Spring <sale>");
  });
  await arrives(page, "/ab", /GET \/[ab]/);
  await arrives(page, "/ab", await page.locator("body").innerText());
  const preview = await page.request.get("/ab", { headers: { "user-agent": "Slackbot-LinkExpanding 1.0" } });
  expect(await preview.text()).toContain("Spring &lt;sale&gt;");
  await expect.poll(async () => (await api("/links/ab")).clicks).toBe(2);
  await arrives(page, "/app/stats?link=1", "Destinations served");
});

test("saving the form unchanged changes nothing that the API set", async ({ page, api }) => {
  const when = { device: ["mobile"], os: ["iOS"], country: ["DE", "AT"], language: ["pt-br"], query: { "a b": "c&d", e: "" }, from: "2037-10-25T01:30:07Z" };
  const link = await api("/links", {
    url: "https://bücher.example/größe?utm_source=a%20b&x=%2f", title: "T", tags: ["a b", "c"], password: "p", max_clicks: 5,
    starts_at: "2030-01-01T00:00:00.123Z", expires_at: "2037-10-25T01:30:59Z", expired_url: "example.org", forward_query: false, forward_path: true,
    rules: [{ when, url: "example.net" }], split: [{ url: "a.example", weight: 1 }, { url: "b.example", weight: 2 }], card: { title: "C" }, redirect_status: 307,
  });
  await edit(page, null, () => {});
  expect(await api(`/links/${link.code}`)).toEqual(link);
});
