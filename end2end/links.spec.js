import jsQR from "jsqr";
import { PNG } from "pngjs";
import { expect, field, press, signIn, test, unfold, withAndWithoutScripts } from "./fixtures.js";

const codes = (page) => page.locator(".links .short bdi");

async function seed(page, api) {
  const links = ["alpha", "beta", "gamma"].map((alias, index) => ({ alias, url: `example.com/${alias}`, tags: index ? ["greek"] : [] }));
  await api("/links/bulk", { links });
  await page.reload();
}

withAndWithoutScripts((hasScripts) => {
  test("a failed form keeps what was typed, and a good one is emptied", async ({ page, api }) => {
    await seed(page, api);
    await field(page, "Address to shorten").fill("bücher.example/größe");
    await unfold(page, "Options");
    await field(page, "Alias").fill("ALPHA");
    await field(page, "Title").fill("<script>alert(1)</script>");
    await field(page, "Tags").fill("one, two");
    await field(page, "On a date…").check();
    await page.getByLabel("Date and time in").fill("2099-10-25T09:30");
    await press(page, "Shorten");
    await expect(field(page, "Alias")).toHaveAccessibleDescription(/is taken/);
    await expect(field(page, "Alias")).toBeFocused();
    await expect(field(page, "Tags")).toHaveValue("one, two");

    await field(page, "Alias").fill("메뉴");
    await page.keyboard.press("Enter");
    await expect(page.locator("#fresh")).toContainText("Sunday 25 October 2099 at 09:30");
    await expect(field(page, "Alias")).toHaveValue("");
    await expect(page.locator(".links li").first()).toContainText(/<script>alert\(1\)<\/script>.*bücher.example\/größe/);
    expect(await api("/links/메뉴")).toMatchObject({ tags: ["one", "two"], expires_at: `2099-10-25T0${hasScripts ? 8 : 9}:30:00Z` });
  });

  test("search, filters, sort and paging live in the URL", async ({ page, api }) => {
    await seed(page, api);
    await api("/links/bulk", { links: Array(30).fill({ url: "example.org" }) });
    await api("/links/gamma", { enabled: false }, "PATCH");
    await page.request.get("/alpha", { maxRedirects: 0 });
    await expect.poll(async () => (await api("/links/alpha")).clicks).toBe(1);
    const shows = async (query, expected) => {
      if (!hasScripts) await press(page, "Apply");
      await expect(page).toHaveURL(query);
      await expect(codes(page)).toHaveText(expected);
      await page.reload();
      await expect(codes(page)).toHaveText(expected);
    };
    await page.reload();
    await page.getByRole("link", { name: "Next page" }).click();
    await expect(codes(page)).toHaveCount(8);
    await field(page, "Search links").pressSequentially("example.com");
    await shows(/q=example.com/, ["gamma", "beta", "alpha"]);
    await field(page, "Sort").selectOption("Most clicks");
    await shows(/sort=clicks/, ["alpha", "gamma", "beta"]);
    await expect(page.getByRole("img", { name: "1 in the last 30 days" })).toBeVisible();
    await field(page, "Tag").selectOption("greek");
    await shows(/tag=greek/, ["gamma", "beta"]);
    await field(page, "Status").selectOption("Disabled");
    await shows(/status=disabled/, ["gamma"]);
  });

  test("selected links are tagged, expired, disabled, deleted and brought back", async ({ page, api }) => {
    await seed(page, api);
    const act = async (action, message, prepare) => {
      await field(page, "Select alpha").check();
      await field(page, "Select beta").check();
      await prepare?.();
      await press(page, action);
      await expect(page.locator(".notice")).toContainText(`2 links ${message}.`);
      return (await api("/links")).links.map((link) => link.status);
    };
    await act("Add tag", "tagged", () => field(page, "Tags to add or remove").fill("new"));
    expect((await api("/links/beta")).tags).toEqual(["greek", "new"]);
    expect(await act("Expire", "expired")).toEqual(["active", "expired", "expired"]);
    expect(await act("Disable", "disabled")).toEqual(["active", "disabled", "disabled"]);
    expect(await act("Delete", "deleted")).toEqual(["active"]);
    await press(page, "Undo");
    await expect(codes(page)).toHaveCount(3);
    await act("Delete", "deleted");
    await page.goto("/app/?status=deleted");
    expect(await act("Restore", "restored")).toHaveLength(3);
  });

  test("undoing a deletion stays in the filtered list, and the history names both steps", async ({ page, api }) => {
    await seed(page, api);
    await page.goto("/app/?tag=greek");
    await field(page, "Select beta").check();
    await press(page, "Delete");
    await press(page, "Undo");
    await expect(codes(page)).toHaveText(["gamma", "beta"]);
    await codes(page).last().click();
    await expect(page.locator(".history strong")).toHaveText(["Restored", "Deleted"]);
  });

  test("the options end in a button, and the new link leads to its QR code", async ({ page, api }) => {
    await field(page, "Address to shorten").fill("example.com");
    await unfold(page, "Options");
    await field(page, "Alias").fill("poster");
    await press(page, "Shorten with these options");
    await page.getByRole("link", { name: "QR code" }).click();
    await expect(page.locator(":target").getByAltText("QR code")).toBeInViewport();
    expect((await api("/links")).links).toMatchObject([{ code: "poster" }]);
  });

  test("tags are renamed and removed", async ({ page, api }) => {
    await seed(page, api);
    await page.getByRole("link", { name: "Tags" }).click();
    await field(page, "Edit greek").click();
    await field(page, "New name").fill("a, b");
    await press(page, "Rename");
    await expect(page.getByRole("alert")).toContainText("cannot contain a comma");
    await field(page, "New name").fill("ελληνικά");
    await press(page, "Rename");
    await field(page, "Edit ελληνικά").click();
    await press(page, "Remove tag");
    await expect(page.getByText("No tags here")).toBeVisible();
    expect((await api("/links/beta")).tags).toEqual([]);
  });

  test("the second of two editors is told, and overwrites nothing", async ({ page, api }) => {
    await seed(page, api);
    await codes(page).first().click();
    await field(page, "Title").fill("Mine");
    await api("/links/gamma", { title: "Theirs" }, "PATCH");
    await press(page, "Save changes");
    await expect(page.getByRole("alert")).toContainText("Someone else changed this link");
    await expect(field(page, "Title")).toHaveValue("Mine");
    expect((await api("/links/gamma")).title).toBe("Theirs");
    await press(page, "Save changes");
    await expect(page.locator(".notice")).toContainText("saved");
    expect((await api("/links/gamma")).title).toBe("Mine");
  });

  test("several pasted addresses are all shortened, or none", async ({ page, api }) => {
    await field(page, "Address to shorten").fill("https://a.example/my file https://b.example https://");
    await press(page, "Shorten");
    await expect(page.getByRole("alert")).toContainText("Address 3:");
    await field(page, "Address to shorten").fill("https://a.example/my file https://b.example");
    await press(page, "Shorten");
    await expect(page.getByText("2 short links are ready")).toBeVisible();
    expect((await api("/links")).links.map((link) => link.url)).toEqual(["https://b.example/", "https://a.example/my%20file"]);
  });
});

test("paste and Enter puts the short links on the clipboard", async ({ page, api, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate(() => navigator.clipboard.writeText("a.example/1\r\nb.example/2\n"));
  await page.keyboard.press("Control+V");
  await page.keyboard.press("Enter");
  await expect(page.locator("#fresh")).toContainText("Copied");
  const made = (await api("/links")).links.map((link) => link.short_url).reverse();
  expect((await page.evaluate(() => navigator.clipboard.readText())).split("\n")).toEqual([made[0], made[1]]);
  await expect(field(page, "Address to shorten")).toBeFocused();
});

test("a copy button's name follows its visible word", async ({ page, api }) => {
  await api("/links", { url: "example.com", alias: "menu" });
  await page.goto("/app/links/1");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  const button = page.locator("[data-copy]").first();
  const name = await button.getAttribute("aria-label");
  await button.dblclick();
  await expect(button).toHaveText("Copied");
  await expect(button).toHaveAccessibleName("Copied");
  await page.clock.runFor(5000);
  await expect(button).toHaveText("Copy");
  await expect(button).toHaveAccessibleName(name);
});

test("copying also works on plain HTTP, where there is no clipboard API", async ({ page, api, server }) => {
  await page.goto(server.url.replace("127.0.0.1", "waypost.test"));
  await signIn(page);
  await field(page, "Address to shorten").fill("example.com");
  expect(await page.evaluate(() => navigator.clipboard)).toBeUndefined();
  await page.keyboard.press("Enter");
  await expect(page.locator("#fresh")).toContainText("Copied");
  await page.keyboard.press("Control+V");
  await expect(field(page, "Address to shorten")).toHaveValue((await api("/links")).links[0].short_url);
});

test("a form sent twice creates one link", async ({ page, api }) => {
  const form = { url: "example.com", once: await page.locator("[name=once]").inputValue() };
  const answers = await Promise.all([1, 2].map(() => page.request.post("/app/", { form, maxRedirects: 0 })));
  expect(answers.map((answer) => answer.status())).toEqual([303, 303]);
  expect((await api("/links")).links).toHaveLength(1);
});

test("a form from another workspace's tab changes nothing", async ({ page, api }) => {
  await api("/links");
  await page.request.post("/app/workspaces", { form: { name: "Other" } });
  await field(page, "Address to shorten").fill("example.com");
  await press(page, "Shorten");
  await expect(page.getByText("You have switched workspace")).toBeVisible();
  await page.goto("/app/");
  await expect(page.getByText("No links yet")).toBeVisible();
  expect((await api("/links")).links).toEqual([]);
});

test("the alias and the expiry answer as they are typed", async ({ page, api }) => {
  await seed(page, api);
  await unfold(page, "Options");
  for (const [alias, answer] of [["Alpha", "is taken"], ["a?b", "cannot contain “?”"], ["delta", "/delta is available"]]) {
    await field(page, "Alias").fill(alias);
    await expect(page.locator("output").first()).toContainText(answer);
  }
  await field(page, "In a week").check();
  await expect(page.locator(".expiry output")).toContainText("in 7 days");
  await field(page, "On a date…").check();
  for (const [local, words] of [["2037-03-29T02:30", "29 March 2037 at 03:30 CEST"], ["2037-10-25T02:30", "25 October 2037 at 02:30 CEST"]]) {
    await field(page, "Date and time in Europe/Berlin").fill(local);
    await expect(page.locator(".expiry output")).toContainText(words);
  }
  expect((await api("/links")).links).toHaveLength(3);
});

test("a slash focuses search, and c the address field", async ({ page, api }) => {
  await seed(page, api);
  await page.keyboard.press("/");
  await page.keyboard.type("c/");
  await expect(field(page, "Search links")).toHaveValue("c/");
  await page.keyboard.press("Escape");
  await page.keyboard.press("c");
  await expect(field(page, "Address to shorten")).toBeFocused();
  await expect(field(page, "Address to shorten")).toHaveValue("");
});

test("a decoder reads both QR codes back", async ({ page, api }) => {
  const link = await api("/links", { url: "example.com", alias: "메뉴" });
  await page.goto("/app/links/1");
  const png = await page.request.get(await page.getByRole("link", { name: "PNG" }).getAttribute("href"));
  for (const file of [await png.body(), await page.getByAltText("QR code").screenshot()]) {
    const { data, width, height } = PNG.sync.read(file);
    expect(jsQR(new Uint8ClampedArray(data), width, height).data).toBe(`${link.short_url}?qr`);
  }
});

test("the bookmarklet opens the form filled with the current page", async ({ page, api, site }) => {
  await api("/links");
  await page.goto("/app/settings");
  const script = await page.getByRole("link", { name: "Shorten with Waypost" }).getAttribute("href");
  await page.goto(`${site}/article?a=1&b=%20#part`);
  const [form] = await Promise.all([page.waitForEvent("popup"), page.evaluate(`document.title = "A & B"; ${script}`)]);
  await expect(field(form, "Address to shorten")).toHaveValue(`${site}/article?a=1&b=%20#part`);
  await expect(field(form, "Title")).toHaveValue("A & B");
});
