"""Creates with an empty blocklist and with a million entries, and what loading those takes."""

import random
import statistics
import time
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import traffic
from redirects import LINKS, Load
from servers import Waypost

ENTRIES = 1_000_000


def run(options: Namespace, stack: ExitStack, folder: Path) -> None:
    generator = random.Random(options.seed)
    empty, full = (Waypost(stack, folder / name, options.waypost) for name in ["unblocked", "blocked"])
    links: list[traffic.Json] = [{"url": traffic.destination(generator)} for _ in range(LINKS)]
    for server in empty, full:
        server.add(links)

    feed = folder / "hosts"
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
    full.sql("VACUUM ANALYZE")
    full.sql("CHECKPOINT")
    while full.sql("SELECT below_id FROM blocklist_sweep") != "0":
        time.sleep(0.1)

    rates: dict[Waypost, list[float]] = {empty: [], full: []}
    for _ in range(options.rounds):
        for server, measured in rates.items():
            headers = "\t".join(["Host: localhost", *(f"{name}: {value}" for name, value in server.headers.items())])
            load = Load(server, ["/api/links"], [headers], '{"url":"https://www.shop.example.com/%d"}')
            measured.append(load.rate(options.seconds))
    for name, measured in zip(["no", f"{ENTRIES:,}"], rates.values(), strict=True):
        spread = f"{min(measured):,.0f} to {max(measured):,.0f}"
        print(f"Creates a second with {name} entries: {statistics.median(measured):,.0f} ({spread})")
