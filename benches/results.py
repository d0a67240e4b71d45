"""Each figure beside its target, printed as it is measured, and plotted at the end."""

import math
import statistics
import time
from collections.abc import Callable
from html import escape
from pathlib import Path


def milliseconds(works: list[Callable[[], object]], rounds: int) -> list[float]:
    """The median time of each. They take turns, so that noise hits them alike."""

    def once(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000

    times = [[once(work) for work in works] for _ in range(rounds)]
    return [statistics.median(of_work) for of_work in zip(*times, strict=True)]


class Results:
    def __init__(self) -> None:
        # For each kind of work, its worst figure as a multiple of the target. Above 1 is better.
        self.margins: dict[str, float] = {}

    def at_least(self, work: str, target: float, value: float, detail: str) -> None:
        self.add(work, value / target, f"{value:,.3g}, at least {target:g}", detail)

    def at_most(self, work: str, target: float, value: float, detail: str) -> None:
        self.add(work, target / value, f"{value:,.3g}, at most {target:g}", detail)

    def add(self, work: str, margin: float, figure: str, detail: str) -> None:
        self.margins[work] = min(margin, self.margins.get(work, math.inf))
        print(f"{'ok' if margin >= 1 else 'MISSED':7}{work}: {figure} ({detail})", flush=True)

    def plot(self, path: Path) -> None:
        target, doubling, row = 400, 90, 22
        bottom = row * (len(self.margins) + 1)
        shapes = []
        for times in [0.5, 1, 2, 4, 8]:
            x, label = target + doubling * math.log2(times), "target" if times == 1 else f"{times:g} ×"
            shapes.append(f'<path d="M{x} {row}V{bottom}" stroke="{"#333" if times == 1 else "#ddd"}"/>')
            shapes.append(f'<text x="{x}" y="15" text-anchor="middle">{label}</text>')
        for number, (work, margin) in enumerate(self.margins.items(), 1):
            y, length = row * number + 11, doubling * max(-1.0, min(3.0, math.log2(margin)))
            colour = "#2563eb" if margin >= 1 else "#dc2626"
            shapes.append(f'<text x="10" y="{y + 4}">{escape(work)}</text>')
            shapes.append(f'<path d="M{target} {y}h{length:.0f}" stroke="{colour}" stroke-width="14"/>')
            shapes.append(f'<text x="{target + max(length, 0) + 5:.0f}" y="{y + 4}">{margin:.2f}</text>')
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{bottom + 10}" '
            'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>'
        )
        path.write_text("\n".join([opening, *shapes, "</svg>\n"]))
