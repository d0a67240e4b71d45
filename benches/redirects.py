"""Redirects and creates under load, beside nginx, on databases that hold 10 million clicks."""

import random
import statistics

import traffic
from bench import Bench
from load import Load
from servers import Chhoto, Nginx, Server

# Each with its name, its yardstick and its target.
WORKLOADS = {
    "zipf": ("Redirects by Zipf's law", "nginx", 0.55),
    "hot": ("Redirects of one hot link", "nginx", 0.65),
    "unknown": ("Distinct unknown codes", "nginx", 0.55),
    "create": ("Durable creates", "nginx", 0.065),
    "rules": ("Redirects with rules", "plain links", 0.85),
    "misses": ("Cache misses", "nginx", 0.2),
}


def run(bench: Bench) -> None:
    options, generator = bench.options, random.Random(bench.options.seed)
    browsers, waypost = traffic.browser_headers(generator), bench.filled("clicked")
    bench.results.at_most("Memory when idle, MB", 60, waypost.megabytes("VmRSS"), "with its busiest links cached")
    links = waypost.links()
    codes, popular = list(links), traffic.zipf(generator, list(links))
    servers: dict[str, Server] = {"nginx": Nginx(bench.stack, bench.folder / "nginx", links), "Waypost": waypost}
    if options.chhoto:
        servers["Chhoto"] = Chhoto(bench.stack, bench.folder / "chhoto", options.chhoto, links)
    zipf = {name: Load.visiting(server, popular, browsers) for name, server in servers.items()}

    def loads(workload: str) -> dict[str, Load]:
        match workload:
            case "hot" | "unknown":
                mode = "visit" if workload == "hot" else "guess"
                return {name: Load.visiting(server, codes[:1], browsers, mode) for name, server in servers.items()}
            case "rules":
                ruled = list(waypost.add([{"url": url, "rules": traffic.RULES} for url in links.values()]))
                waypost.rest()
                with_rules = Load.visiting(waypost, traffic.zipf(generator, ruled), browsers)
                return {"plain links": zipf["Waypost"], "Waypost": with_rules}
            case "create":
                creates = {"Waypost": Load.creating(waypost, "/api/links", "url")}
                if options.chhoto:
                    creates["Chhoto"] = Load.creating(servers["Chhoto"], "/api/new", "longlink")
                return zipf | creates
            case "misses":
                waypost.rest()
                large = bench.filled("large", CACHE_SIZE="10MB")
                many = list(large.links())
                evenly = Load.visiting(large, generator.sample(many, len(many)), browsers)
                return {"nginx": zipf["nginx"], "Waypost": evenly}
        return zipf

    for workload, (work, yardstick, target) in WORKLOADS.items():
        if workload in options.workloads:
            sides = loads(workload)
            rounds = [{name: load.rate(options.seconds) for name, load in sides.items()} for _ in range(options.rounds)]
            ratios = {name: sorted(each["Waypost"] / each[name] for each in rounds) for name in sides}
            details = [f"{name} {statistics.median(each[name] for each in rounds):,.0f}/s" for name in sides]
            details += [f"{statistics.median(ratios[name]):.2f} × {name}" for name in sides if name == "Chhoto"]
            details.append(f"rounds from {ratios[yardstick][0]:.3f} to {ratios[yardstick][-1]:.3f}")
            ratio = statistics.median(ratios[yardstick])
            bench.results.at_least(f"{work}, × {yardstick}", target, ratio, ", ".join(details))
            if workload == "zipf":
                bench.results.at_most(
                    "Memory under load, MB", 150, waypost.megabytes("VmHWM"), "its peak by Zipf's law"
                )
