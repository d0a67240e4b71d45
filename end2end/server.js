// A real server with a database of its own.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";

export async function startServer(settings = {}) {
  const [scratch, name] = [process.env.SCRATCH_DATABASE_URL, `browser_${randomUUID().replaceAll("-", "")}`];
  execFileSync("psql", ["-qX", scratch, "-c", `CREATE DATABASE ${name}`]);
  const folder = mkdtempSync(`${tmpdir()}/waypost-`);
  const env = { DATABASE_URL: scratch.replace(/[^/]*$/, name), WAYPOST_DATA_DIR: folder, WAYPOST_LISTEN: "127.0.0.1:0", ...settings };
  const child = spawn(process.env.WAYPOST, { env, stdio: ["ignore", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const lastWord = async () => (await lines.next()).value.split(" ").pop();
  const run = (words, input) => execFileSync(process.env.WAYPOST, words, { env, input, encoding: "utf8", stdio: "pipe" }).trim();
  const sql = (query) => execFileSync("psql", ["-qAtX", env.DATABASE_URL, "-c", query], { encoding: "utf8" }).trim();
  const stop = async () => {
    child.kill("SIGKILL");
    await once(child, "exit");
    rmSync(folder, { recursive: true });
  };
  return { url: await lastWord(), setUpLink: await lastWord(), run, sql, stop };
}
