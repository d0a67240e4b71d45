import { EMAIL, PASSWORD, test as base, expect, field, press } from "./fixtures.js";
import { listen } from "./provider.js";

const test = base.extend({
  passwords: ["on", { option: true }],
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern to find a fixture's needs.
  listener: async ({}, use) => {
    const listener = await listen();
    await use(listener);
    listener.close();
  },
  settings: ({ listener, passwords }, use) =>
    use({
      WAYPOST_OIDC_ISSUER: listener.issuer,
      WAYPOST_OIDC_CLIENT_ID: "waypost",
      WAYPOST_OIDC_CLIENT_SECRET: "a secret",
      WAYPOST_OIDC_NAME: "Corp ID",
      WAYPOST_PASSWORD_SIGN_IN: passwords,
    }),
  accounts: ({ listener, server }, use) => {
    listener.admit(server.url);
    return use(listener.accounts);
  },
});

async function answerProvider(page, account) {
  await field(page, "Account").fill(account);
  await page.keyboard.press("Enter");
}

async function continueAs(page, account, from = "/app/sign-in") {
  await page.context().clearCookies();
  await page.goto(from);
  await page.getByRole("link", { name: "Continue with Corp ID" }).click();
  await answerProvider(page, account);
}

test("an identity opens an existing account only after its user has connected it", async ({ page, api, accounts, server }) => {
  await api("/links");
  accounts.set("real", { email: "other@corp.example", email_verified: true }).set("double", { email: EMAIL, email_verified: true });
  await page.goto("/app/admin/sign-up");
  await page.getByLabel("Anyone with a verified address").check();
  await press(page, "Save");
  await expect(page.getByText("settings are saved")).toBeVisible();
  await page.goto("/app/security");
  await field(page, "Confirm with your password").fill(PASSWORD);
  await press(page, "Connect");
  await answerProvider(page, "real");
  await expect(page.getByText("Single sign-on is connected")).toBeVisible();

  await continueAs(page, "double");
  await expect(page.getByText("An account has this address already")).toBeVisible();
  await continueAs(page, "real", "/app/tags");
  await expect(page).toHaveURL(`${server.url}/app/tags`);
  await expect(page.getByLabel(`Account: ${EMAIL}`)).toBeVisible();
  expect(server.sql("SELECT count(*) FROM users")).toBe("1");
});

test("an answer with another state, nonce or challenge signs nobody in", async ({ page, accounts, server }) => {
  server.run(["user", "add", EMAIL, "--password-stdin"], PASSWORD);
  server.sql("UPDATE sign_up_policy SET is_open = true");
  accounts.set("new", { email: "new@corp.example", email_verified: true });
  for (const [altered, status] of [["state", 403], ["nonce", 503], ["code_challenge", 503], ["nothing", 303]]) {
    await page.context().clearCookies();
    const follow = async (url) => new URL((await page.request.get(String(url), { maxRedirects: 0 })).headers().location, url);
    const request = await follow(`${server.url}/app/sso`);
    expect(request.searchParams.get("code_challenge_method")).toBe("S256");
    request.searchParams.set(altered, "x".repeat(43));
    const callback = await follow(await follow(`${await follow(request)}?account=new`));
    expect((await page.request.get(callback.href, { maxRedirects: 0 })).status(), altered).toBe(status);
    expect(server.sql("SELECT count(*) FROM identities")).toBe(status === 303 ? "1" : "0");
    expect((await page.request.get(callback.href, { maxRedirects: 0 })).status()).toBe(403);
  }
});

test.describe("with passwords off", () => {
  test.use({ passwords: "off" });

  test("people get in by invitation, or by a verified address that the policy admits", async ({ page, accounts, server }) => {
    accounts.set("staff", { email: "staff@corp.example", email_verified: true }).set("unverified", { email: "ceo@corp.example", email_verified: false });
    accounts.set("outsider", { email: "someone@example.org", email_verified: true });
    await page.goto(server.setUpLink);
    await field(page, "Email address").fill(EMAIL);
    await field(page, "Password").fill(PASSWORD);
    await press(page, "Create account");
    await expect(field(page, "Address to shorten")).toBeVisible();
    await page.goto("/app/team");
    await press(page, "Create invitation");
    const invitation = await page.locator("#invitation").innerText();
    expect((await page.request.post("/app/sign-in", { form: { email: EMAIL, password: PASSWORD } })).status()).toBe(403);

    await continueAs(page, "staff");
    await expect(page.getByText("by invitation only")).toBeVisible();
    server.sql("UPDATE sign_up_policy SET is_open = true, mail_domains = '{corp.example}'");
    for (const [account, answer] of [["unverified", "has not verified your address"], ["outsider", "cannot sign up here"], ["staff", "No links yet"]]) {
      await continueAs(page, account);
      await expect(page.getByText(answer)).toBeVisible();
    }
    await page.goto("/app/team");
    await press(page, "Create invitation");
    await continueAs(page, "outsider", await page.locator("#invitation").innerText());
    await expect(page.getByText("cannot sign up here"), "only an admin's invitation makes an account").toBeVisible();
    await continueAs(page, "outsider", invitation);
    await expect(page.getByText("No links yet")).toBeVisible();
    await page.goto("/app/team");
    await expect(page.locator(".rows li")).toHaveText([/owner@example.com/, /someone@example.org.*Editor/]);

    await page.context().clearCookies();
    await page.goto("/app/sign-in");
    await expect(field(page, "Password")).toHaveCount(0);
  });
});
