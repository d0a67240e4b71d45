"""Seeded links and browser traffic."""

import itertools
import random
import string
import time
from pathlib import Path

Json = dict[str, object]

AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{0}.0.{1}.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_{0} like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/18.{1} Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Linux; Android 15; SM-S{1}B) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{0}.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:{0}.0) Gecko/20100101 Firefox/{0}.{1}",
]
LANGUAGES = ["en-US,en;q=0.9", "de-DE,de;q=0.9,en;q=0.8", "fr-FR,fr;q=0.9", "pt-BR,pt;q=0.9", "ja,en;q=0.8"]
RULES: list[Json] = [
    {"when": {"os": ["iOS"], "country": ["DE", "FR"]}, "url": "https://example.com/ios-europe"},
    {"when": {"language": ["ja"]}, "url": "https://example.com/japanese"},
    {"when": {"device": ["mobile"]}, "url": "https://example.com/mobile"},
]


def destination(generator: random.Random) -> str:
    site, article = generator.randrange(2000), generator.getrandbits(48)
    return f"https://www.site-{site}.example/articles/{article:x}?ref={generator.randrange(100)}"


def browser_headers(generator: random.Random) -> list[str]:
    """20,000 client addresses, with 5,000 user agents and 3,000 referrers among them."""
    agents = [generator.choice(AGENTS).format(generator.randrange(100, 160), number) for number in range(5000)]
    return [
        "\t".join(
            [
                "Host: localhost",
                f"User-Agent: {generator.choice(agents)}",
                "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                f"Accept-Language: {generator.choice(LANGUAGES)}",
                "Accept-Encoding: gzip, deflate, br",
                f"Referer: https://referrer-{generator.randrange(3000)}.example/",
                "X-Forwarded-For: " + ".".join(str(generator.randrange(1, 224)) for _ in range(4)),
            ]
        )
        for _ in range(20_000)
    ]


def zipf(generator: random.Random, codes: list[str]) -> list[str]:
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(codes) + 1)))
    return generator.choices(generator.sample(codes, len(codes)), cum_weights=weights, k=1_000_000)


def write_links(path: Path, rows: int, seed: int) -> None:
    """In the shape of Shlink's export."""
    chance = random.Random(seed)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(5000)]
    with path.open("w") as file:
        file.write("createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n")
        for row in range(rows):
            created = time.strftime("%FT%T+00:00", time.gmtime(1_500_000_000 + 200 * row))
            code = "".join(chance.choices(string.ascii_letters + string.digits, k=9))
            site, first, second = chance.choices(words, k=3)
            url, tags = f"https://{site}.example/{first}/{row}", "|".join(chance.choices(words[:200], k=row % 3))
            clicks = int(chance.paretovariate(1)) - 1
            file.write(
                f"{created},old.example,{code},https://old.example/{code},{url},{first} {second},{tags},{clicks}\n"
            )
