"""Import and export at 100,000 and 1 million rows, beside a bare COPY of the same rows with the same indexes."""

import os
import random
import statistics
import string
import subprocess
import time
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from servers import EMAIL, Waypost

TABLES = ["links", "addresses", "link_totals"]
EXPORTED = """SELECT code, url, title, tags, clicks, created_at, starts_at, expires_at, max_clicks, enabled,
    last_click_at FROM links JOIN link_totals ON link_id = id"""


def write_links(path: Path, rows: int, seed: int) -> None:
    """In the shape of Shlink's export."""
    chance = random.Random(seed)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(5000)]
    with path.open("w") as file:
        file.write("createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n")
        for row in range(rows):
            created = time.strftime("%FT%T+00:00", time.gmtime(1_500_000_000 + 200 * row))
            code = "".join(chance.choices(string.ascii_letters + string.digits, k=9))
            site, first, second = chance.choices(words, k=3)
            url, tags = f"https://{site}.example/{first}/{row}", "|".join(chance.choices(words[:200], k=row % 3))
            clicks = int(chance.paretovariate(1)) - 1
            file.write(
                f"{created},old.example,{code},https://old.example/{code},{url},{first} {second},{tags},{clicks}\n"
            )


def measure(server: Waypost, *command: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a command that shares the database's core."""
    began = time.perf_counter()
    with (server.folder / "output").open("w") as output:
        process = subprocess.Popen(
            ["taskset", "-c", "0", *command], env=server.environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit((server.folder / "output").read_text()[-2000:])
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6


def one_round(server: Waypost, file: Path, rows: int) -> dict[str, tuple[float, float, float]]:
    """For each kind of work: its seconds, its megabytes, and the seconds of the bare COPY."""

    def psql(*commands: str) -> float:
        target = ["-h", str(server.folder / "postgres"), "-U", "waypost", "-qX", "-v", "ON_ERROR_STOP=1", "postgres"]
        return measure(server, "psql", *target, *(f"--command={command}" for command in commands))[0]

    def empty() -> None:
        psql(f"TRUNCATE {', '.join(TABLES)}, tags CASCADE", "CHECKPOINT")

    empty()
    imported = measure(server, server.binary, "import", str(file), "--user", EMAIL)
    assert server.sql("SELECT count(*) FROM links") == str(rows)
    psql("VACUUM ANALYZE", *(f"\\copy {table} TO {server.folder}/{table}" for table in TABLES), "CHECKPOINT")
    copied_out = psql(f"COPY ({EXPORTED}) TO STDOUT (FORMAT csv)")
    results = {
        f"export {format}": (*measure(server, server.binary, "export", "--user", EMAIL, "--format", format), copied_out)
        for format in ["csv", "json"]
    }
    empty()
    return {
        "import": (*imported, psql(*(f"\\copy {table} FROM {server.folder}/{table}" for table in TABLES)))
    } | results


def run(options: Namespace, stack: ExitStack, folder: Path) -> None:
    server, file = Waypost(stack, folder / "transfer", options.waypost), folder / "links.csv"
    for rows in [100_000, 1_000_000]:
        write_links(file, rows, options.seed)
        rounds = [one_round(server, file, rows) for _ in range(options.rounds)]
        for work in rounds[0]:
            seconds, megabytes, bare = map(statistics.median, zip(*(round[work] for round in rounds), strict=True))
            ratio = statistics.median(round[work][2] / round[work][0] for round in rounds)
            print(
                f"{work:12}{rows:10,} rows {rows / seconds:9,.0f} a second: "
                f"{ratio:.2f} × COPY ({rows / bare:,.0f} a second), {megabytes:.0f} MB",
                flush=True,
            )
