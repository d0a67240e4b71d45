"""The clients `yourls` and `pyourls3`, unmodified, against a real server."""

import datetime

import pyourls3  # type: ignore[import-untyped]
import yourls  # type: ignore[import-untyped]

from server import WithServer


class Yourls(WithServer):
    def setUp(self) -> None:
        super().setUp()
        self.client = yourls.YOURLSClient(f"{self.base}/yourls-api.php", signature=self.key)

    def test_a_link_is_shortened_and_expanded(self) -> None:
        url = "https://example.com/?a=1&b=%2F"
        link = self.client.shorten(url, keyword="menu", title="Café")
        self.assertEqual((link.shorturl, link.keyword, link.title), (f"{self.base}/menu", "menu", "Café"))
        self.assertEqual([self.client.expand("menu"), self.client.expand(link.shorturl)], [url, url])
        self.assertEqual(self.client.shorten(url).shorturl, link.shorturl)

    def test_statistics_are_ranked(self) -> None:
        link = self.client.url_stats("k3")
        self.assertEqual((link.clicks, link.date), (3, datetime.datetime(2020, 1, 3, 10)))
        for order, start, clicks in [("top", 0, [12, 11]), ("top", 2, [10, 9]), ("bottom", 0, [1, 2])]:
            self.assertEqual([link.clicks for link in self.client.stats(order, 2, start)[0]], clicks)
        self.assertEqual(self.client.stats("last", 1)[0][0].title, "Page 12")
        links, totals = self.client.stats("rand", 12)
        self.assertEqual(sorted(link.clicks for link in links), list(range(1, 13)))
        self.assertEqual([totals, self.client.db_stats()], [yourls.DBStats(total_clicks=78, total_links=12)] * 2)

    def test_failures_raise_the_clients_own_errors(self) -> None:
        self.assertRaises(yourls.YOURLSNoURLError, self.client.shorten, "")
        self.assertRaises(yourls.YOURLSNoLoopError, self.client.shorten, f"{self.base}/k1")
        with self.assertRaises(yourls.YOURLSHTTPError) as taken:
            self.client.shorten("https://example.org", keyword="k1")
        self.assertEqual(taken.exception.response.json()["code"], "error:keyword")
        self.assertRaisesRegex(yourls.YOURLSHTTPError, "404", self.client.expand, "absent")
        stranger = yourls.YOURLSClient(self.client.apiurl, signature="wrong")
        self.assertRaisesRegex(yourls.YOURLSHTTPError, "403|key", stranger.db_stats)


class Pyourls3(WithServer):
    def test_every_call_works(self) -> None:
        client = pyourls3.Yourls(self.base, key=self.key)
        self.addCleanup(client.session.close)
        link = client.shorten("https://example.com/new", keyword="new", title="New")
        self.assertEqual((link["shorturl"], link["url"]["title"]), (f"{self.base}/new", "New"))
        self.assertEqual(client.expand("new"), "https://example.com/new")
        self.assertEqual(client.url_stats(f"{self.base}/k5")["clicks"], 5)
        self.assertEqual(client.stats(), {"total_links": 13, "total_clicks": 78})
        refusal = pyourls3.exceptions.Pyourls3APIError
        self.assertRaisesRegex(refusal, "taken", client.shorten, "https://example.org", keyword="new")
        self.assertRaisesRegex(refusal, "not found", client.expand, "absent")
        self.assertRaises(refusal, pyourls3.Yourls, self.base, key="wrong")
