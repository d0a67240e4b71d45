import { execSync } from "node:child_process";
import { EMAIL, PASSWORD, expect, field, press, signIn, test, unfold, withAndWithoutScripts } from "./fixtures.js";

const session = async (page) => (await page.context().cookies()).find((cookie) => cookie.name === "waypost");

withAndWithoutScripts((hasScripts) => {
  test("a fresh server gives a first link by keyboard alone, and its set-up link works once", async ({ page, server }) => {
    await page.goto("/");
    await expect(page.getByText("printed a one-time set-up link")).toBeVisible();

    await page.goto(server.setUpLink);
    await expect(field(page, "Email address")).toBeFocused();
    await page.keyboard.type(`${EMAIL}`);
    await page.keyboard.press("Tab");
    await page.keyboard.type(`${PASSWORD}\n`);
    await expect(field(page, "Address to shorten")).toBeFocused();
    await page.keyboard.type("example.com/first\n");
    await expect(page.locator(".made")).toHaveText(new RegExp(`^${server.url}/\\w{7}$`));
    expect(server.sql("SELECT is_admin, time_zone FROM users")).toBe(hasScripts ? "t|Europe/Berlin" : "t|");

    expect((await page.goto(server.setUpLink)).status()).toBe(403);
    const form = { token: new URL(server.setUpLink).searchParams.get("token"), email: "late@example.com", password: PASSWORD };
    expect((await page.request.post("/app/set-up", { form })).status()).toBe(403);
  });

  test("signing in returns to the page that was asked for, and never leaves the site", async ({ page, api, server }) => {
    await api("/links");
    const first = await session(page);
    expect(first).toMatchObject({ httpOnly: true, sameSite: "Lax", path: "/app" });
    for (const [start, end] of [["/app/stats?range=7d", "/app/stats?range=7d"], ["/app/sign-in?next=//example.org", "/app/"], ["/app/sign-in?next=/app/../x", "/app/"]]) {
      await unfold(page, EMAIL);
      await press(page, "Sign out");
      await expect(page.getByText("You are signed out")).toBeVisible();
      await page.goto(start);
      await signIn(page);
      await expect(page).toHaveURL(server.url + end);
    }
    await page.context().addCookies([first]);
    await page.goto("/app/");
    await expect(page).toHaveURL(/sign-in/);
  });

  test("a key is shown once, its example works, and revoking it is immediate", async ({ page, api, server }) => {
    await page.getByRole("link", { name: "API keys" }).click();
    await field(page, "Name").fill("<b>Deploys</b>");
    await field(page, "In a week").check();
    await press(page, "Create key");
    const [secret, example] = [await page.locator("#secret").innerText(), await page.locator("#example").innerText()];
    const curl = () => JSON.parse(execSync(`${example} --silent --noproxy '*'`, { encoding: "utf8" }));
    expect((await api(`/links/${curl().code}`)).url).toBe("https://example.com/");
    expect(server.sql("SELECT encode(data, 'escape') FROM tower_sessions.session")).not.toContain(secret);

    await page.reload();
    expect(await page.content()).not.toContain(secret);
    await expect(page.getByText("last used just now · expires in 7 days")).toBeVisible();
    await press(page, "Revoke <b>Deploys</b>");
    await expect(page.getByText("The key is revoked")).toBeVisible();
    expect(curl().status).toBe(401);

    await field(page, "Name").fill("Reports");
    await field(page, "Read only").check();
    await press(page, "Create key");
    const headers = { authorization: `Bearer ${await page.locator("#secret").innerText()}` };
    expect((await page.request.post("/api/links", { headers, data: { url: "example.com" } })).status()).toBe(403);
  });

  test("settings change the zone, the theme and the address", async ({ page, api }) => {
    await api("/links");
    await page.goto("/app/settings");
    await field(page, "Time zone").selectOption("Asia/Kathmandu");
    await field(page, "Dark").check();
    await press(page, "Save preferences");
    await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
    await expect(field(page, "Time zone")).toHaveValue("Asia/Kathmandu");

    await field(page, "Email address").fill("new@example.com");
    await field(page, "Your password").fill("not the one");
    await press(page, "Change address");
    await expect(field(page, "Your password")).toHaveAccessibleDescription("This is not your current password.");
    await field(page, "Your password").fill(PASSWORD);
    await press(page, "Change address");
    await expect(page.locator(".account")).toContainText("new@example.com");
  });
});

test("the session id changes at sign-in", async ({ page, api }) => {
  await api("/links");
  const planted = await session(page);
  await page.request.post("/app/sign-in", { form: { email: EMAIL, password: PASSWORD } });
  expect((await session(page)).value).not.toBe(planted.value);
});

test("failed sign-ins reveal no account, and throttle only their own client", async ({ page, api }) => {
  await api("/links");
  const attempt = (email, password, client) => page.request.post("/app/sign-in", { form: { email, password }, headers: { "x-forwarded-for": client }, maxRedirects: 0 });
  for (const email of [EMAIL, "nobody@example.com"]) {
    for (let count = 0; count < 10; count++) {
      const answer = await attempt(count % 2 ? email : email.toUpperCase(), "wrong", "192.0.2.1");
      expect([answer.status(), (await answer.text()).includes("The email address or the password is not right.")]).toEqual([422, true]);
    }
    expect((await attempt(email, PASSWORD, "192.0.2.1")).status()).toBe(429);
  }
  expect((await attempt(EMAIL, PASSWORD, "192.0.2.2")).status()).toBe(303);
});

test("sessions end from the list, with a new password, and with a reset", async ({ page, api, browser, server }) => {
  await api("/links");
  const other = await (await browser.newContext()).newPage();
  const endsOther = async (password, end) => {
    await other.goto(`${server.url}/app/`);
    await signIn(other, EMAIL, password);
    await expect(field(other, "Address to shorten")).toBeVisible();
    await page.goto("/app/settings");
    await end();
    await other.reload();
    await expect(other).toHaveURL(/sign-in/);
  };
  await endsOther(PASSWORD, async () => {
    await press(page, "End session: Chrome on Linux");
    await expect(page.getByText("That session has ended")).toBeVisible();
  });
  await endsOther(PASSWORD, async () => {
    await field(page, "Current password").fill(PASSWORD);
    await field(page, "New password").fill("a second one");
    await press(page, "Change password");
    await expect(page.getByText("Your password is changed")).toBeVisible();
  });
  await endsOther("a second one", () => server.run(["user", "reset-password", EMAIL, "--password-stdin"], "a third one"));
  await signIn(other, EMAIL, "a third one");
  await expect(field(other, "Address to shorten")).toBeVisible();
});

test("deleting the account ends its links", async ({ page, api }) => {
  await api("/links", { url: "example.com", alias: "printed" });
  await page.goto("/app/settings");
  await unfold(page, "I want to delete my account");
  await field(page, "Confirm with your password").fill(PASSWORD);
  await press(page, "Delete my account and links");
  await expect(page.getByText("Your account is deleted")).toBeVisible();
  expect((await page.request.get("/printed", { maxRedirects: 0 })).status()).toBe(410);
});

test("another site can neither post a form nor frame a page, and pages are never cached", async ({ page, api, server, site }) => {
  const headers = (await page.goto("/app/")).headers();
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self' 'nonce-.*frame-ancestors 'none'$/);
  expect(headers["cache-control"]).toBe("private, no-store");

  // Another port of the same host gets the cookie despite SameSite.
  await page.goto(site);
  await page.evaluate((action) => {
    const form = Object.assign(document.createElement("form"), { method: "post", action, innerHTML: "<input name=url value=evil.example>" });
    document.body.appendChild(form).submit();
  }, `${server.url}/app/`);
  await expect(page.getByText("sent from another site")).toBeVisible();
  expect((await page.request.post("/app/", { form: { url: "evil.example" }, headers: { origin: site } })).status()).toBe(403);
  expect((await api("/links")).links).toEqual([]);
});
