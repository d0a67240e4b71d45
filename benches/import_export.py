"""Import and export at 100,000 and 1 million rows, beside a bare COPY of the same rows with the same indexes."""

import statistics
import subprocess
import time
from pathlib import Path

import traffic
from bench import Bench
from servers import Waypost

TABLES = ["links", "addresses", "link_totals"]
EXPORTED = """SELECT code, url, title, tags, clicks, created_at, starts_at, expires_at, max_clicks, enabled,
    last_click_at FROM links JOIN link_totals ON link_id = id"""


def measure(server: Waypost, *command: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a command that shares the database's core."""
    began, peak = time.perf_counter(), server.folder / "peak"
    # Through time(1), since a child of this process would start with this process's peak.
    watched = ["taskset", "-c", "0", "/usr/bin/time", "--format=%M", f"--output={peak}", *command]
    with (server.folder / "output").open("w") as output:
        if subprocess.call(watched, env=server.environment, stdout=output, stderr=output):
            raise SystemExit((server.folder / "output").read_text()[-2000:])
    return time.perf_counter() - began, int(peak.read_text()) * 1024 / 1e6


def one_round(server: Waypost, file: Path, rows: int) -> dict[str, tuple[float, float, float]]:
    """For each kind of work: its seconds, its megabytes, and the seconds of the bare COPY."""

    def psql(*commands: str) -> float:
        target = ["-h", str(server.folder / "postgres"), "-U", "waypost", "-qX", "-v", "ON_ERROR_STOP=1", "postgres"]
        return measure(server, "psql", *target, *(f"--command={command}" for command in commands))[0]

    def empty() -> None:
        psql(f"TRUNCATE {', '.join(TABLES)}, tags CASCADE", "CHECKPOINT")

    empty()
    imported = measure(server, server.binary, "import", str(file), "--user", server.EMAIL)
    assert server.sql("SELECT count(*) FROM links") == str(rows)
    psql("VACUUM ANALYZE", *(f"\\copy {table} TO {server.folder}/{table}" for table in TABLES), "CHECKPOINT")
    copied_out = psql(f"COPY ({EXPORTED}) TO STDOUT (FORMAT csv)")
    results = {
        f"export {format}": (
            *measure(server, server.binary, "export", "--user", server.EMAIL, "--format", format),
            copied_out,
        )
        for format in ["csv", "json"]
    }
    empty()
    return {
        "import": (*imported, psql(*(f"\\copy {table} FROM {server.folder}/{table}" for table in TABLES)))
    } | results


def run(bench: Bench) -> None:
    server, file, peaks = bench.empty(), bench.folder / "links.csv", dict[str, float]()
    for rows in [100_000, 1_000_000]:
        traffic.write_links(file, rows, bench.options.seed)
        rounds = [one_round(server, file, rows) for _ in range(bench.options.rounds)]
        for work in rounds[0]:
            seconds, megabytes, bare = map(statistics.median, zip(*(round[work] for round in rounds), strict=True))
            ratio = statistics.median(round[work][2] / round[work][0] for round in rounds)
            detail = f"{rows:,} rows, {rows / seconds:,.0f} a second against {rows / bare:,.0f}"
            bench.results.at_least(f"{work.capitalize()}, × COPY", 0.33, ratio, detail)
            if work in peaks:
                detail = f"{work}, {peaks[work]:.0f} and {megabytes:.0f} MB"
                bench.results.at_most(
                    "Import and export, memory at 10 × the rows", 1.25, megabytes / peaks[work], detail
                )
            peaks[work] = megabytes
