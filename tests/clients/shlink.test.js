// Shlink's own SDK, unmodified, against a real server.
import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { ErrorType } from "@shlinkio/shlink-js-sdk/api-contract";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";
import { NodeHttpClient } from "@shlinkio/shlink-js-sdk/node";
import { startServer } from "../../end2end/server.js";

let server, apiKey, client;

beforeEach(async () => {
  server = await startServer();
  server.run(["user", "add", "owner@example.com", "--password-stdin"], "correct horse");
  apiKey = server.run(["key", "add", "owner@example.com"]);
  client = new ShlinkApiClient(new FetchHttpClient(), { baseUrl: server.url, apiKey });
});
afterEach(() => server.stop());

const create = (customSlug, more) => client.createShortUrl({ longUrl: `https://example.com/${customSlug}`, customSlug, ...more });
const codes = async (params) => (await client.listShortUrls(params)).data.map((link) => link.shortCode);

test("a short URL is created, read, edited and deleted", async () => {
  assert.equal((await client.health()).status, "pass");
  const link = await create("docs/intro", { title: "Intro", tags: ["a"], maxVisits: 5, validUntil: "2999-01-01T08:00:00+08:00", crawlable: true });
  assert.equal(link.shortUrl, `${server.url}/docs/intro`);
  assert.deepEqual(link.meta, { validSince: null, validUntil: "2999-01-01T00:00:00+00:00", maxVisits: 5 });
  assert.deepEqual(await client.getShortUrl(link), link);

  const edited = await client.updateShortUrl(link, { longUrl: "https://example.org/", maxVisits: null, forwardQuery: false });
  assert.deepEqual(edited, { ...link, longUrl: "https://example.org/", meta: { ...link.meta, maxVisits: null }, forwardQuery: false });
  assert.equal((await fetch(`${link.shortUrl}?a=1`, { redirect: "manual" })).headers.get("location"), "https://example.org/");

  await client.deleteShortUrl(link);
  await assert.rejects(client.getShortUrl(link), { type: ErrorType.INVALID_SHORTCODE, status: 404, shortCode: "docs/intro" });
});

test("forwardQuery can be turned off for an address without a scheme", async () => {
  // The SDK leaves out every false value of a new link.
  const headers = { "X-Api-Key": apiKey };
  const body = JSON.stringify({ longUrl: "example.com/bare", forwardQuery: false });
  const link = await (await fetch(`${server.url}/rest/v3/short-urls`, { method: "POST", headers, body })).json();
  assert.equal((await fetch(`${link.shortUrl}?a=1`, { redirect: "manual" })).headers.get("location"), "https://example.com/bare");
});

test("findIfExists returns the link that is there", async () => {
  for (const more of [{ forwardQuery: true }, { customSlug: "fixed" }]) {
    const wanted = { longUrl: "https://example.com/same", findIfExists: true, ...more };
    assert.deepEqual(await client.createShortUrl(wanted), await client.createShortUrl(wanted));
  }
  assert.equal((await codes()).length, 2);
  assert.equal((await create("x", { pathPrefix: "p-" })).shortCode, "p-x");
});

test("lists are filtered, sorted and paged", async () => {
  for (const [code, tags] of [["bbb", ["x"]], ["aaa", ["x", "y"]], ["ccc", []]]) await create(code, { tags });
  assert.deepEqual(await codes(), ["ccc", "aaa", "bbb"]);
  assert.deepEqual(await codes({ orderBy: { field: "shortCode", dir: "ASC" }, excludePastValidUntil: true }), ["aaa", "bbb", "ccc"]);
  assert.deepEqual(await codes({ tags: ["x", "y"] }), ["aaa", "bbb"]);
  assert.deepEqual(await codes({ tags: ["x", "y"], tagsMode: "all" }), ["aaa"]);
  assert.deepEqual(await codes({ excludeTags: ["y"] }), ["ccc", "bbb"]);
  assert.deepEqual(await codes({ searchTerm: "bbb" }), ["bbb"]);
  assert.deepEqual(await codes({ endDate: "2020-01-01T00:00:00+01:00" }), []);
  assert.equal((await codes({ itemsPerPage: -1 })).length, 3);
  const { data, pagination } = await client.listShortUrls({ page: "2", itemsPerPage: 2 });
  assert.equal(data[0].shortCode, "bbb");
  assert.deepEqual(pagination, { currentPage: 2, pagesCount: 2, itemsPerPage: 2, itemsInCurrentPage: 1, totalItems: 3 });
});

test("tags are listed, renamed and deleted", async () => {
  await create("one", { tags: ["x", "y"] });
  await create("two", { tags: ["x"] });
  assert.deepEqual((await client.tagsStats()).data[0], { tag: "x", shortUrlsCount: 2, visitsSummary: { total: 0, nonBots: 0, bots: 0 } });
  await assert.rejects(client.editTag({ oldName: "x", newName: "y" }), { type: ErrorType.TAG_CONFLICT, status: 409 });
  await assert.rejects(client.editTag({ oldName: "none", newName: "z" }), { type: ErrorType.TAG_NOT_FOUND });
  await client.editTag({ oldName: "x", newName: "z" });
  assert.deepEqual((await client.listTags()).data, ["y", "z"]);
  await client.deleteTags(["y", "z", "none"]);
  assert.deepEqual((await client.listTags()).data, []);
});

test("failures are problem documents that the client knows", async () => {
  const link = await create("taken");
  await assert.rejects(create("taken"), { type: ErrorType.INVALID_SLUG, status: 400, customSlug: "taken" });
  await assert.rejects(client.createShortUrl({ longUrl: "nonsense" }), { type: ErrorType.INVALID_ARGUMENT, invalidElements: ["longUrl"] });
  const stranger = new ShlinkApiClient(new NodeHttpClient(), { baseUrl: server.url, apiKey: "wrong" });
  await assert.rejects(stranger.listTags(), { type: ErrorType.INVALID_API_KEY, status: 401 });
  for (const operation of ["getVisitsOverview", "getShortUrlVisits", "deleteShortUrlVisits", "getShortUrlRedirectRules", "listDomains", "mercureInfo"]) {
    await assert.rejects(client[operation](link), { status: 501, detail: /not supported/ });
  }
});
