// Importing and exporting in the dashboard.
import { readFileSync } from "node:fs";
import { expect, field, inspect, press, signIn, test, withAndWithoutScripts } from "./fixtures.js";

const SHEET = `Our links
Kurz;Long URL;Title;Date
menu;https://example.com/menu;<b>Café</b>;03/04/2025
bad;javascript:alert(1);;
sale;https://example.com/sale;=1+1;
`;

async function send(page, name, content) {
  await page.goto("/app/transfer");
  await field(page, "File").setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });
  await press(page, "Preview");
}

async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
  return readFileSync(await file.path(), "utf8");
}

const finished = (page, name) => expect(page.getByRole("heading", { name })).toBeVisible({ timeout: 60_000 });

withAndWithoutScripts((hasScripts) => {
  test("a sheet is previewed, corrected, checked, imported and exported", async ({ page, api }) => {
    const look = (name) => hasScripts && inspect(page, name);
    await send(page, "links.csv", SHEET);
    await expect(field(page, "Long URL")).toHaveValue("url");
    await expect(page.locator(".samples")).toContainText("ambiguous");
    await field(page, "Kurz").selectOption("code");
    await field(page, "03/04/2025 means").selectOption("day-first");
    await press(page, "Update preview");
    await expect(page.locator(".samples li").first()).toContainText(/\/menu.*<b>Café<\/b>.*3 April 2025/);
    await look("import-preview");

    await press(page, "Check every row");
    await finished(page, "Check finished");
    expect((await api("/links")).links).toEqual([]);
    await page.getByRole("link", { name: "Back to the preview" }).click();
    await press(page, "Import");
    await finished(page, "Import finished");
    await expect(page.getByText("Imported 2 links. Already here: 0. Refused: 1.")).toBeVisible();
    await expect(page.locator(".refusals")).toContainText("line 4: In “Long URL”");
    expect(await download(page, "Download 1 refusal")).toContain("4,In “Long URL”");
    expect((await api("/links/menu")).created_at).toBe("2025-04-03T00:00:00Z");
    await look("import-report");

    await page.getByRole("link", { name: "Import another file" }).click();
    await look("transfer");
    expect(await download(page, "Download CSV")).toContain("https://example.com/sale,'=1+1,");
    expect(JSON.parse(await download(page, "Download JSON")).links.map((link) => link.code)).toEqual(["menu", "sale"]);
  });
});

test("a file that cannot be used says why", async ({ page, api, server }) => {
  await api("/links");
  await send(page, "cut.json", '[{"url": ');
  await expect(page.getByRole("alert")).toContainText("This JSON cannot be read");
  await send(page, "two.csv", "Page,Mirror\nhttps://example.com/a,https://example.org/a\n");
  await expect(page.getByRole("alert")).toContainText("Choose the column that holds the destination");
  await field(page, "Page").selectOption("url");
  await field(page, "Mirror").selectOption("url");
  await press(page, "Import");
  await expect(page.getByRole("alert")).toContainText("Only one column");
  await press(page, "Discard file");
  await expect(page.getByRole("status")).toContainText("discarded");
  expect(server.sql("SELECT count(*) FROM upload_parts")).toBe("0");
});

test("an upload is its sender's alone, and only an admin imports reserved words", async ({ page, api, server }) => {
  await api("/links");
  const sheet = "code,url\nlogin,https://example.com/\n";
  await send(page, "words.csv", sheet);
  await expect(page.locator(".samples")).toContainText("/login");
  const preview = page.url();
  server.run(["user", "add", "other@example.com", "--password-stdin"], "a password");
  await page.context().clearCookies();
  await page.goto(preview);
  await signIn(page, "other@example.com", "a password");
  await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
  await send(page, "words.csv", sheet);
  await expect(page.locator(".samples")).toContainText("“login” is reserved");
});

test("an import whose server stopped can be run again", async ({ page, api, server }) => {
  await send(page, "long.csv", `code,url,notes\n${`a,https://example.com/,${"x".repeat(400)}\n`.repeat(3000)}`);
  await press(page, "Check every row");
  await finished(page, "Check finished");
  server.sql("UPDATE uploads SET running = true, touched_at = now() - interval '2 minutes'");
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("The server stopped");
  await page.getByRole("link", { name: "Back to the preview" }).click();
  await press(page, "Import");
  await finished(page, "Imported 1 link. Already here: 2,999. Refused: 0.");
  await finished(page, "Import finished");
  expect((await api("/links")).links).toHaveLength(1);
  expect(server.sql("SELECT count(*) FROM upload_parts")).toBe("0");
});
