import { createHmac } from "node:crypto";
import { EMAIL, PASSWORD, expect, field, inspect, press, signIn, test, unfold } from "./fixtures.js";

/** A second person, whose browser runs no scripts. */
async function another(browser, server, email) {
  const page = await (await browser.newContext({ baseURL: server.url, javaScriptEnabled: false })).newPage();
  if (email) {
    server.run(["user", "add", email, "--password-stdin"], PASSWORD);
    await page.goto("/app/");
    await signIn(page, email);
    await expect(field(page, "Address to shorten")).toBeVisible();
  }
  return page;
}

async function shorten(page, url, alias, domain) {
  await page.goto("/app/");
  await field(page, "Address to shorten").fill(url);
  await unfold(page, "Options");
  await field(page, "Alias").fill(alias);
  if (domain) await field(page, "Domain").selectOption(domain);
  await press(page, "Shorten");
  await expect(page.locator(".made")).toContainText(alias);
}

/** RFC 6238, apart from the library that the server uses. */
function totp(base32, stepsAhead) {
  const bits = [...base32].map((letter) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(letter).toString(2).padStart(5, "0")).join("");
  const step = Buffer.alloc(8);
  step.writeBigUInt64BE(BigInt(Math.floor(Date.now() / 30_000) + stepsAhead));
  const digest = createHmac("sha1", Buffer.from(bits.match(/.{8}/g).map((byte) => parseInt(byte, 2)))).update(step).digest();
  return String((digest.readUInt32BE(digest[19] & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
}

test("an invited person shares a workspace's links, in their role, until they are removed", async ({ page, api, browser, server }) => {
  await api("/links", { url: "https://example.com/", alias: "private" });
  await page.goto("/app/workspaces");
  await field(page, "Name").fill("<Design>");
  await press(page, "Create workspace");
  await field(page, "Their email address").fill("new@example.com");
  await page.getByLabel("Viewer", { exact: true }).check();
  await press(page, "Create invitation");
  const invitation = await page.locator("#invitation").innerText();
  await inspect(page, "team");
  await shorten(page, "example.com/shared", "shared");

  const guest = await another(browser, server);
  await guest.goto(invitation);
  await expect(guest.getByRole("heading")).toHaveText("Join <Design>");
  await field(guest, "Password").fill(PASSWORD);
  await press(guest, "Create account");
  await expect(guest.locator(".links .short")).toHaveText([/shared$/]);
  await expect(field(guest, "Address to shorten")).toHaveCount(0);
  expect((await guest.goto(invitation)).status()).toBe(404);

  await page.goto("/app/team");
  await field(page, "Role of new@example.com").selectOption("Editor");
  await press(page, "Save the role of new@example.com");
  await expect(page.getByText("The role is changed")).toBeVisible();
  await shorten(guest, "example.com/theirs", "theirs");
  await press(page, "Remove new@example.com");
  await expect(page.getByText("They are removed")).toBeVisible();
  await guest.reload();
  await expect(guest.getByText("No links yet")).toBeVisible();

  await page.getByLabel("Workspace: <Design>").click();
  await press(page, "Switch to Personal");
  await expect(page.locator(".links .short")).toHaveText([/private$/]);
});

test("a custom domain serves its links and redirects once an admin has approved it", async ({ page, api, browser, server, site }) => {
  await api("/links", { url: `${site}/default`, alias: "menu" });
  const owner = await another(browser, server, "shop@example.com");
  await owner.goto("/app/domains");
  await field(owner, "Host name").fill("go.test");
  await press(owner, "Add domain");
  await expect(owner.getByText("Waiting for an admin")).toBeVisible();

  await page.reload();
  await page.getByRole("link", { name: "To review" }).click();
  await press(page, "Approve go.test");
  await expect(page.getByText("The domain is approved")).toBeVisible();

  await owner.reload();
  await field(owner, "Send its front page to").fill(`${site}/home`);
  await field(owner, "Send unknown codes to").fill(`${site}/lost`);
  await press(owner, "Save redirects");
  await expect(owner.getByText("The redirects are saved")).toBeVisible();
  await shorten(owner, `${site}/own`, "menu", "go.test");
  for (const [path, end] of [["/menu", "/own"], ["/", "/home"], ["/app/sign-in", "/lost"]]) {
    await owner.goto(server.url.replace("127.0.0.1", "go.test") + path);
    await expect(owner).toHaveURL(site + end);
  }
});

test("a phone shows whose personal workspace a guest is in", async ({ page, api, browser, server }) => {
  await api("/links");
  await page.goto("/app/team");
  await expect(page.getByRole("button", { name: "Leave" }), "the only member cannot leave").toHaveCount(0);
  await press(page, "Create invitation");
  const guest = await another(browser, server, "guest@example.com");
  await guest.setViewportSize({ width: 360, height: 800 });
  await guest.goto(await page.locator("#invitation").innerText());
  await press(guest, "Accept invitation");
  const name = guest.locator(".switcher summary bdi");
  await expect(name).toHaveText(`Personal (${EMAIL})`);
  const [label, account] = [await name.boundingBox(), await guest.locator(".account").boundingBox()];
  expect(label.width).toBeGreaterThan(180);
  expect(label.x + label.width).toBeLessThan(account.x);
  await name.click();
  await expect(guest.locator(".switcher .hint")).toHaveText(`Personal (${EMAIL})`);
});

test("the report of a domain's own redirect shows where it led, and how to stop it", async ({ page, api, site }) => {
  await api("/links");
  await page.goto("/app/domains");
  await field(page, "Host name").fill("go.test");
  await press(page, "Add domain");
  await field(page, "Send its front page to").fill(`${site}/bank`);
  await press(page, "Save redirects");
  await expect(page.getByText("The redirects are saved")).toBeVisible();
  await page.goto("/app/report?link=go.test");
  await field(page, "What is wrong with it?").fill("It asks for my PIN.");
  await press(page, "Send report");
  await expect(page.getByText("Thank you")).toBeVisible();

  await page.goto("/app/admin/reports");
  await expect(page.locator(".destination")).toHaveText(`${site}/bank`);
  await inspect(page, "admin-domain-report");
  await page.getByRole("link", { name: "remove the domain" }).click();
  await unfold(page, "Remove this domain");
  await press(page, "Remove go.test");
  await expect(page.getByText("The domain is removed")).toBeVisible();
  await page.getByRole("link", { name: "To review" }).click();
  await press(page, "Close reports");
  await expect(page.getByText("No open reports")).toBeVisible();
});

test("with two-step sign-in on, a password alone is not enough and each code works once", async ({ page, api, server }) => {
  await api("/links");
  await page.goto("/app/security");
  await field(page, "Your password").fill(PASSWORD);
  await press(page, "Set up");
  const secret = await page.locator("#secret").innerText();
  await inspect(page, "two-step");
  const enter = async (code, button = "Continue") => {
    await field(page, "Code").fill(code);
    await press(page, button);
  };
  await enter(totp(secret, 0), "Turn on");
  const [recovery, spare] = (await page.locator("#recovery-codes").innerText()).split("\n");

  let used = "000000";
  for (const code of [totp(secret, 1), recovery, spare]) {
    await page.context().clearCookies();
    await page.goto("/app/tags");
    await signIn(page, EMAIL);
    await enter(used);
    await expect(page.getByRole("alert")).toContainText("not right, or was used");
    await enter((used = code));
    await expect(page).toHaveURL(`${server.url}/app/tags`);
  }
});

test("a visitor's report leads to a warning and then a takedown, which the owner sees and cannot edit away", async ({ page, api, browser, server, site }) => {
  await api("/links");
  const [owner, visitor] = [await another(browser, server, "sender@example.com"), await another(browser, server)];
  await shorten(owner, `${site}/bank`, "bait");
  await visitor.goto("/bait+");
  await visitor.getByRole("link", { name: "Report this link" }).click();
  await field(visitor, "What is wrong with it?").fill("It asks for my <b>PIN</b>.");
  await press(visitor, "Send report");
  await expect(visitor.getByText("Thank you")).toBeVisible();

  await page.reload();
  await page.getByRole("link", { name: "To review" }).click();
  await expect(page.getByText("It asks for my <b>PIN</b>.")).toBeVisible();
  await inspect(page, "admin-reports");
  await field(page, "Reason").fill("Imitates a bank.");
  await page.evaluate(() => document.addEventListener("submit", () => sessionStorage.setItem("submitted", "yes")));
  await field(page, "Reason").press("Enter");
  expect(await page.evaluate(() => sessionStorage.getItem("submitted")), "Enter gives no verdict").toBeNull();
  await press(page, "Flag");
  await expect(page.getByText("No open reports")).toBeVisible();
  await visitor.goto("/bait");
  await expect(visitor.getByRole("heading")).toHaveText("This link may be unsafe");
  await press(visitor, "Continue");
  await expect(visitor).toHaveURL(`${site}/bank`);

  await page.goto("/app/admin/links?q=bank");
  await unfold(page, "Moderate");
  await field(page, "Reason").fill("Collects PINs.");
  await press(page, "Take down");
  await expect(page.getByText("The link is taken down")).toBeVisible();
  await owner.goto("/app/links/1");
  await field(owner, "Destination").fill(`${site}/harmless`);
  await press(owner, "Save changes");
  await expect(owner.getByText("Your changes are saved")).toBeVisible();
  await expect(owner.locator("#hold")).toContainText("Taken down. Collects PINs.");
  expect((await visitor.goto("/bait")).status()).toBe(410);
});

test("the pages of administration take a list, and are accessible", async ({ page, api, server }) => {
  await api("/links", { url: "https://example.com/", alias: "fine" });
  server.run(["user", "add", "someone@example.com", "--password-stdin"], PASSWORD);
  await page.goto("/app/admin/blocklist");
  await field(page, "File").setInputFiles({ name: "feed.txt", mimeType: "text/plain", buffer: Buffer.from("0.0.0.0 bad.example\n".repeat(100_000)) });
  await press(page, "Load");
  await expect(page.getByText("Hosts added: 1.")).toBeVisible();
  for (const path of ["admin/blocklist", "admin/links", "admin/users", "admin/sign-up", "report"]) {
    await page.goto(`/app/${path}`);
    await inspect(page, path.replace("/", "-"));
  }
});
