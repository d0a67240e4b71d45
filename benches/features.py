"""Every feature through each interface that offers it, at 100,000 and 1 million links, and the weight of pages."""

import itertools
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import urljoin

from bench import Bench
from results import milliseconds
from servers import Waypost

YOURLS = "/yourls-api.php?signature={key}&format=json&action="
PAGES = ["/app/", "/app/stats", "/app/links/{busiest}", "/app/settings"]
READS = [
    *PAGES,
    *(f"/app/?{query}" for query in ["sort=clicks", "q=webinar", "tag=campaign-300", "status=expired"]),
    *(f"/app/stats?{query}" for query in ["range=all", "link={busiest}", "link={quiet}", "tag=campaign-300"]),
    *(f"/app/stats?{query}" for query in ["tag=generated", "country=NP", "link={busiest}&device=tablet"]),
    *(f"/app/stats/{part}" for part in ["latest", "figures.csv", "clicks.csv?link={busiest}"]),
    *(f"/app/links/{{quiet}}{part}" for part in ["", "/qr.svg", "/qr.png"]),
    *(f"/app/{page}" for page in ["alias?alias=free", "tags", "keys", "team", "domains", "workspaces", "transfer"]),
    *(f"/app/admin/{page}" for page in ["reports", "links", "links?q=zzyzx", "users", "workspaces", "domains"]),
    *(f"/app/admin/{page}" for page in ["blocklist", "audit"]),
    *(f"/api/links{rest}" for rest in ["/launch", "/launch/history", "?limit=1000", "?tag=generated&sort=clicks"]),
    *(f"/api/links?{query}" for query in ["tag=campaign-300", "status=taken_down", "status=deleted&sort=clicks"]),
    *["/api/tags", "/api/stats?tag=campaign-300", "/api/tls/ask?domain=127.0.0.1", "/launch+"],
    *(YOURLS + action for action in ["expand&shorturl=launch", "url-stats&shorturl=launch", "db-stats"]),
    *(YOURLS + f"stats&limit=10&filter={order}" for order in ["top", "bottom", "last", "rand"]),
    *(f"/rest/v3/short-urls{rest}" for rest in ["", "/launch", "?page=100", "?searchTerm=webinar"]),
    *(f"/rest/v3/short-urls?{query}" for query in ["orderBy=visits-DESC", "orderBy=title-ASC", "tags[]=campaign-300"]),
    *["/rest/v3/tags", "/rest/v3/tags/stats"],
]


def writes(server: Waypost, quiet: str) -> dict[str, Callable[[], object]]:
    urls = (f"https://example.com/new/{number}" for number in itertools.count())
    codes = iter(server.sql("SELECT code FROM links WHERE id BETWEEN 50000 AND 50100").split())
    ids, tags = (str(number) for number in itertools.count(60_000)), (f"campaign-{n}" for n in itertools.count(310))
    return {
        "API: create": lambda: server.call("/api/links", {"url": next(urls), "tags": ["generated"]}),
        "API: create with reuse": lambda: server.call("/api/links", {"url": next(urls), "reuse": True}),
        "API: create 1,000": lambda: server.add([{"url": next(urls)} for _ in range(1000)]),
        "API: edit": lambda: server.call("/api/links/launch", {"title": next(urls)}, "PATCH"),
        "API: delete": lambda: server.send("DELETE", f"/api/links/{next(codes)}"),
        "API: rename a tag": lambda: server.call(f"/api/tags/{next(tags)}", {"name": "merged"}, "PATCH"),
        "API: reset statistics": lambda: server.send("DELETE", f"/api/links/{next(codes)}/stats"),
        "Dashboard: create": lambda: server.submit("/app/", url=next(urls)),
        "Dashboard: edit": lambda: server.submit(f"/app/links/{quiet}", url=next(urls), alias="edited"),
        "Dashboard: delete": lambda: server.submit("/app/links/bulk", id=next(ids), action="delete"),
        "YOURLS: create": lambda: server.send("GET", f"{YOURLS.format(key=server.key)}shorturl&url={next(urls)}"),
        "Shlink: create": lambda: server.call("/rest/v3/short-urls", {"longUrl": next(urls)}),
        "Command: user list": lambda: server.run("user", "list"),
        "Command: key add": lambda: server.run("key", "add", server.EMAIL),
    }


def page_kilobytes(server: Waypost, path: str) -> float:
    assets = set(re.findall(r'"(/app/assets/[^"]+)"', server.send("GET", path).decode()))
    for script in [asset for asset in assets if asset.endswith(".js")]:
        assets |= {urljoin(script, name) for name in re.findall(r'"(\./\w+\.js)"', server.send("GET", script).decode())}
    return sum(len(server.send("GET", part, None, {"Accept-Encoding": "gzip, br"})) for part in [path, *assets]) / 1000


def run(bench: Bench) -> None:
    works: list[dict[str, Callable[[], object]]] = []
    for size in ["small", "large"]:
        server = bench.filled(size)
        server.sign_in()
        server.headers["X-Api-Key"] = server.key
        busiest = server.sql("SELECT id FROM links WHERE code = 'launch'")
        names = {"key": server.key, "busiest": busiest, "quiet": str(int(busiest) - 5000)}
        reads = {path: partial(server.send, "GET", path.format(**names)) for path in READS}
        works.append({**reads, **writes(server, names["quiet"])})
    for page in PAGES:
        bench.results.at_most("A page with its assets, KB", 40, page_kilobytes(server, page.format(**names)), page)
    times = {name: milliseconds([work[name] for work in works], bench.options.rounds) for name in works[0]}
    for name, (small, large) in sorted(times.items(), key=lambda item: -item[1][1]):
        print(f"{small:9,.1f} and {large:9,.1f} ms  {name}", flush=True)
