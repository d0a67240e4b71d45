"""Creates with an empty blocklist and with a million entries, and what loading those takes."""

import random
import statistics
import time

import traffic
from bench import Bench
from load import Load
from servers import Waypost

LINKS = 100_000
ENTRIES = 1_000_000


def run(bench: Bench) -> None:
    options, empty, full = bench.options, bench.empty(), bench.empty()
    generator = random.Random(options.seed)
    links: list[traffic.Json] = [{"url": traffic.destination(generator)} for _ in range(LINKS)]
    for server in empty, full:
        server.add(links)
        server.rest()

    feed = bench.folder / "hosts"
    feed.write_text("".join(f"0.0.0.0 login-{generator.getrandbits(64):x}.example\n" for _ in range(ENTRIES)))
    began = time.monotonic()
    full.run("blocklist", "load", "feed", str(feed))
    loaded = time.monotonic()
    while full.sql("SELECT below_id FROM blocklist_sweep") != "0":
        time.sleep(0.1)
    print(f"Loading {ENTRIES:,} hosts: {loaded - began:.1f} s")
    print(f"Sweeping {LINKS:,} links, with its pause: {time.monotonic() - loaded:.1f} s")

    full.run("blocklist", "add", "one-more.example")
    began = time.monotonic()
    # A create is answered only after the server has applied every earlier change.
    full.call("/api/links", {"url": "https://example.com/"})
    print(f"Reading the list again after a change: {time.monotonic() - began:.2f} s")
    full.rest()
    while full.sql("SELECT below_id FROM blocklist_sweep") != "0":
        time.sleep(0.1)

    rates: dict[Waypost, list[float]] = {empty: [], full: []}
    for _ in range(options.rounds):
        for server, measured in rates.items():
            measured.append(Load.creating(server, "/api/links", "url").rate(options.seconds))
    for name, measured in zip(["no", f"{ENTRIES:,}"], rates.values(), strict=True):
        spread = f"{min(measured):,.0f} to {max(measured):,.0f}"
        print(f"Creates a second with {name} entries: {statistics.median(measured):,.0f} ({spread})")
