"""Memory over ten minutes of redirects."""

import random
import statistics
import time

import traffic
from bench import Bench
from load import Load

MINUTES = 10


def run(bench: Bench) -> None:
    generator, server, by_minute = random.Random(bench.options.seed), bench.filled("small"), list[float]()

    def sample() -> float:
        time.sleep(1)
        return server.megabytes("VmRSS")

    def watch() -> None:
        by_minute.extend(statistics.mean(sample() for _ in range(60)) for _ in range(MINUTES))

    load = Load.visiting(server, traffic.zipf(generator, list(server.links())), traffic.browser_headers(generator))
    rate = load.rate(60 * MINUTES, watch)
    detail = f"MB by minute: {', '.join(f'{megabytes:.0f}' for megabytes in by_minute)}; {rate:,.0f} redirects a second"
    bench.results.at_most("Memory in the tenth minute, × the second", 1.1, by_minute[-1] / by_minute[1], detail)
    bench.results.at_most("Memory under load, MB", 150, server.megabytes("VmHWM"), "its peak in ten minutes")
