"""Statistics at 1 and 10 million long-tailed clicks, beside grouping their rows in SQL."""

import datetime
from dataclasses import dataclass
from functools import partial

from bench import Bench
from results import milliseconds

ZONE = "Asia/Kathmandu"


@dataclass
class View:
    name: str
    start: str
    days: int | None
    condition: str = "true"
    is_filtered: bool = False

    def dates(self) -> tuple[datetime.date, datetime.date]:
        today = datetime.date.today()
        return today - datetime.timedelta(days=(self.days or 400) - 1), today

    def path(self) -> str:
        return f"{self.start}tz={ZONE}" + ("&from={}&to={}".format(*self.dates()) if self.days else "")

    def grouping(self) -> str:
        """The series and five breakdowns, which is less than the API returns."""
        first, last = self.dates()
        return f"""SET timezone = '{ZONE}';
            SELECT count(*) FROM (
                SELECT count(*) FROM clicks
                WHERE NOT is_bot AND clicked_at >= '{first}' AND clicked_at < date '{last}' + 1 AND {self.condition}
                GROUP BY GROUPING SETS (date_trunc('day', clicked_at), country, device, browser, os, referrer)
            ) groups"""

    def whole_answer(self) -> str:
        """All that the API returns for a range: every list, the heat map, and the totals of two periods."""
        first, last = self.dates()
        rows = f"FROM clicks WHERE clicked_at < date '{last}' + 1 AND {self.condition}"
        return f"""SET timezone = '{ZONE}';
            SELECT count(*) FROM (
                SELECT count(*) {rows} AND clicked_at >= '{first}' AND NOT is_bot
                GROUP BY GROUPING SETS (
                    date_trunc('hour', clicked_at), link_id, country, region, city, device, browser, os, referrer,
                    language, via, utm_source, utm_medium, utm_campaign, destination
                )
            ) groups;
            SELECT count(*), count(DISTINCT visitor) {rows} AND clicked_at >= date '{first}' - {self.days}
            GROUP BY clicked_at >= '{first}', is_bot"""


VIEWS = [
    View("workspace, all time", "/api/stats?", None),
    View("workspace, 300 days", "/api/stats?", 300),
    View("workspace, 30 days", "/api/stats?", 30),
    View("workspace, 7 days", "/api/stats?", 7),
    View("busiest link, all time", "/api/links/launch/stats?", None, "{busiest}"),
    View("busiest link, 30 days", "/api/links/launch/stats?", 30, "{busiest}"),
    View("one country, 30 days", "/api/stats?country=DE&", 30, "country = 'DE'", is_filtered=True),
]


def run(bench: Bench) -> None:
    small, large, rounds = bench.filled("small"), bench.filled("clicked"), bench.options.rounds
    busiest = "link_id = " + large.sql("SELECT id FROM links WHERE code = 'launch'")
    for view in VIEWS:
        at_small, at_large = milliseconds([partial(server.send, "GET", view.path()) for server in [small, large]], 41)
        [grouped] = milliseconds([partial(large.sql, view.grouping().format(busiest=busiest))], rounds)
        detail = f"{view.name}: {at_large:.1f} ms, {at_small:.1f} at 1 million, {grouped:,.0f} by grouping"
        if view.days and view.days <= 30:
            [whole] = milliseconds([partial(large.sql, view.whole_answer().format(busiest=busiest))], rounds)
            detail += f", {whole:,.0f} for the whole answer in SQL"
        if view.is_filtered:
            print(f"       {detail}", flush=True)
        else:
            bench.results.at_least("Statistics, × faster than grouping", 50, grouped / at_large, detail)
            bench.results.at_most("Statistics, × the time at a tenth", 1.5, at_large / at_small, view.name)
