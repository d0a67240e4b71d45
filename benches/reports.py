"""Statistics at 1 and 10 million long-tailed clicks, beside grouping their rows in SQL."""

import datetime
import statistics
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from servers import Waypost

ZONE = "Asia/Kathmandu"


def milliseconds(work: Callable[[], object], rounds: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(rounds))


def grouping(first: datetime.date, last: datetime.date, condition: str) -> str:
    """The series and five breakdowns, which is less than the API returns."""
    return f"""SET timezone = '{ZONE}';
        SELECT count(*) FROM (
            SELECT count(*) FROM clicks
            WHERE NOT is_bot AND clicked_at >= '{first}' AND clicked_at < date '{last}' + 1 AND {condition}
            GROUP BY GROUPING SETS (date_trunc('day', clicked_at), country, device, browser, os, referrer)
        ) groups"""


def run(options: Namespace, stack: ExitStack, folder: Path) -> None:
    small, large = (
        Waypost(
            stack,
            folder / f"clicks-{clicks}",
            options.waypost,
            f"--links 100000 --days 365 --clicks {clicks} --seed {options.seed}".split(),
        )
        for clicks in [1_000_000, 10_000_000]
    )
    for server in [small, large]:
        server.sql("VACUUM ANALYZE")
    print(f"memory   {large.megabytes('VmRSS'):.0f} MB idle", flush=True)
    today, busiest = datetime.date.today(), "link_id = " + large.sql("SELECT id FROM links WHERE code = 'launch'")
    views = [
        ("workspace, all time", "/api/stats?", None, "true"),
        ("workspace, 300 days", "/api/stats?", 300, "true"),
        ("workspace, 30 days", "/api/stats?", 30, "true"),
        ("workspace, 7 days", "/api/stats?", 7, "true"),
        ("busiest link, all time", "/api/links/launch/stats?", None, busiest),
        ("busiest link, 30 days", "/api/links/launch/stats?", 30, busiest),
        ("one country, 30 days", "/api/stats?country=DE&", 30, "country = 'DE'"),
    ]
    for name, path, days, condition in views:
        first = today - datetime.timedelta(days=(days or 400) - 1)
        path += f"tz={ZONE}" + (f"&from={first}&to={today}" if days else "")
        at_small, at_large = (milliseconds(partial(server.call, path), 15) for server in [small, large])
        grouped = milliseconds(partial(large.sql, grouping(first, today, condition)), options.rounds)
        print(
            f"{name:24} {at_large:6.1f} ms: {grouped / at_large:.1f} × faster than grouping ({grouped:,.0f} ms), "
            f"{at_large / at_small:.2f} × its time at 1 million",
            flush=True,
        )
