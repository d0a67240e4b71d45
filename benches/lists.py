"""Pages of the list of links, and search, at 100,000 and 1 million links."""

from functools import partial

import traffic
from bench import Bench
from results import milliseconds
from servers import Waypost

ROUNDS = 25


def cursor_at(server: Waypost, sort: str, depth: int) -> str:
    cursor = ""
    for _ in range(depth // 1000):
        cursor = server.call(f"/api/links?sort={sort}&limit=1000&cursor={cursor}")["next_cursor"]
    return cursor


def run(bench: Bench) -> None:
    servers = [bench.filled("small"), bench.filled("large")]

    def compare(work: str, target: float, name: str, queries: list[str]) -> None:
        calls = [
            partial(server.send, "GET", f"/api/links?{query}") for server, query in zip(servers, queries, strict=True)
        ]
        small, large = milliseconds([*calls], ROUNDS)
        detail = f"{name}: {small:.1f} and {large:.1f} ms"
        bench.results.at_most(f"{work}, × the time at a tenth", target, large / small, detail)

    def search(when: str) -> None:
        rare = [server.sql("SELECT right(url, 7) FROM links WHERE id = 40000") for server in servers]
        terms = {"a rare term": rare, "a common term": ["webinar"] * 2, "no match": ["zzyzx"] * 2}
        terms |= {"two common letters": ["ne"] * 2, "two rarer letters": ["zq"] * 2}
        for name, typed in terms.items():
            compare("Search", 2, name + when, [f"q={term}" for term in typed])

    for sort in ["created", "clicks", "last_click"]:
        compare("Lists", 1.5, f"by {sort}, the first page", [f"sort={sort}"] * 2)
        halfway = [cursor_at(server, sort, depth) for server, depth in zip(servers, [50_000, 500_000], strict=True)]
        compare("Lists", 1.5, f"by {sort}, half-way down", [f"sort={sort}&cursor={cursor}" for cursor in halfway])
    search("")
    traffic.write_links(file := bench.folder / "links.csv", 20_000, bench.options.seed)
    for server in servers:
        server.run("import", str(file), "--user", server.EMAIL)
    search(", after an import")
