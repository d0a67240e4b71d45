"""The servers under test. Each runs on core 0, with its database."""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from traffic import Json


class Server:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o755)
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.connection, self.used_at = HTTPConnection("127.0.0.1", self.port), 0.0
        self.headers: dict[str, str] = {"Content-Type": "application/json"}
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("WAYPOST_", "DATABASE_URL"))
        }

    def start(self, stack: ExitStack, command: list[str]) -> None:
        log = stack.enter_context((self.folder / "log").open("w"))
        # A session of its own, as any service has. Linux shares CPU time by session, and the load is in this one.
        self.process = subprocess.Popen(
            ["taskset", "-c", "0", *command], env=self.environment, stdout=log, stderr=log, start_new_session=True
        )
        stack.callback(self.process.wait)
        stack.callback(self.process.terminate)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        raise SystemExit((self.folder / "log").read_text())

    def send(self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
        # The server may have closed it.
        if time.monotonic() - self.used_at > 5:
            self.connection.close()
        self.connection.request(method, path, body, self.headers | (headers or {}))
        answer = self.connection.getresponse()
        content, self.answer_headers, self.used_at = answer.read(), answer.headers, time.monotonic()
        if answer.status >= 400:
            raise SystemExit(f"{method} {path} gave {answer.status}: {content[:500]!r}")
        return content

    def call(self, path: str, body: Json | None = None, method: str = "POST") -> Any:
        content = self.send("GET", path) if body is None else self.send(method, path, json.dumps(body).encode())
        return json.loads(content or "null")

    def settle(self) -> None:
        """Returns when the work that the load left behind is done."""
        time.sleep(1)

    def clicks_since(self, moment: float) -> int | None:
        return None


class Nginx(Server):
    def __init__(self, stack: ExitStack, folder: Path, links: dict[str, str]) -> None:
        super().__init__(folder)
        entries = "\n".join(f'/{code} "{url}";' for code, url in links.items())
        temporary = " ".join(
            f"{kind}_temp_path {folder};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        )
        (folder / "nginx.conf").write_text(f"""
            daemon off; worker_processes 1; pid {folder}/pid; events {{}}
            http {{
                access_log off; keepalive_requests 100000000; {temporary}
                map_hash_max_size 1048576; map_hash_bucket_size 128;
                map $uri $destination {{ {entries} }}
                server {{
                    listen 127.0.0.1:{self.port};
                    if ($destination) {{ return 302 $destination; }}
                    return 404;
                }}
            }}""")
        self.start(stack, ["nginx", "-e", "stderr", "-c", str(folder / "nginx.conf")])


class Chhoto(Server):
    def __init__(self, stack: ExitStack, folder: Path, binary: str, links: dict[str, str]) -> None:
        super().__init__(folder)
        self.headers["X-API-Key"] = key = os.urandom(64).hex()
        settings = {"DB_URL": str(folder / "db"), "LISTEN_ADDRESS": "127.0.0.1", "LISTEN_PORT": str(self.port)}
        settings |= {"API_KEY": key, "SQLITE_USE_WAL_MODE": "True", "REDIRECT_METHOD": "TEMPORARY"}
        settings |= {"SLUG_STYLE": "UID", "ALLOW_CAPITAL_LETTERS": "True"}
        self.environment |= {f"CHHOTO_{name}": value for name, value in settings.items()} | {"RUST_LOG": "error"}
        self.start(stack, [binary])
        # Asked to stop after a load, it sometimes never does.
        stack.callback(self.process.kill)
        for code, url in links.items():
            self.call("/api/new", {"shortlink": code, "longlink": url})


class Waypost(Server):
    EMAIL = "sample@example.com"

    def __init__(self, folder: Path, binary: str, **settings: str) -> None:
        super().__init__(folder)
        self.binary = binary
        settings |= {"DATA_DIR": str(folder), "LISTEN": f"127.0.0.1:{self.port}", "RATE_LIMITS": "off"}
        self.environment |= {f"WAYPOST_{name}": value for name, value in settings.items()}

    def serve(self, stack: ExitStack) -> Self:
        stack.callback(self.wait_for_database_to_stop)
        self.start(stack, [self.binary])
        self.call("/api/health")
        self.use_key_of(self.EMAIL)
        return self

    def wait_for_database_to_stop(self) -> None:
        while (self.folder / "postgres/postmaster.pid").exists():
            time.sleep(0.1)

    def use_key_of(self, email: str) -> None:
        self.key = self.run("key", "add", email).strip()
        self.headers["Authorization"] = f"Bearer {self.key}"

    def sign_in(self) -> None:
        self.submit("/app/sign-in", email=self.EMAIL, password=(self.folder / "password").read_text())
        cookies = self.answer_headers.get_all("Set-Cookie", [])
        self.headers["Cookie"] = "; ".join(cookie.split(";")[0] for cookie in cookies)

    def submit(self, path: str, **fields: str) -> None:
        self.send("POST", path, urlencode(fields).encode(), {"Content-Type": "application/x-www-form-urlencoded"})

    def begin_import(self, file: Path) -> None:
        """Through the dashboard, so that it runs in the server."""
        part = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="links.csv"\r\n\r\n'
        form = part + file.read_bytes() + b"\r\n--edge--\r\n"
        self.send("POST", "/app/transfer", form, {"Content-Type": "multipart/form-data; boundary=edge"})
        self.submit(self.answer_headers["Location"])

    def is_importing(self) -> bool:
        return self.sql("SELECT bool_or(running) FROM uploads") == "t"

    def run(self, *arguments: str) -> str:
        command = [self.binary, *arguments]
        return subprocess.check_output(command, env=self.environment, input=os.urandom(9).hex(), text=True)

    def sql(self, query: str) -> str:
        command = ["psql", "-h", str(self.folder / "postgres"), "-U", "waypost", "-qAtX", "postgres", "-c", query]
        return subprocess.check_output(command, text=True).strip()

    def add(self, links: list[Json]) -> dict[str, str]:
        batches = (links[start : start + 1000] for start in range(0, len(links), 1000))
        created = [self.call("/api/links/bulk", {"links": batch})["results"] for batch in batches]
        return {link["code"]: link["url"] for batch in created for link in batch}

    def links(self) -> dict[str, str]:
        rows = self.sql("SELECT code, url FROM links WHERE workspace_id = 1 ORDER BY id").splitlines()
        return dict(row.split("|") for row in rows)

    def rest(self) -> None:
        """A server that has run for a while has had both done for it."""
        self.sql("VACUUM ANALYZE")
        self.sql("CHECKPOINT")

    def settle(self) -> None:
        put_off = "SELECT EXISTS (TABLE rollup_parts) OR EXISTS (TABLE unranked_links)"
        time.sleep(1)
        while any(self.folder.glob("spool/*/*")) or self.sql(put_off) == "t":
            time.sleep(1)

    def clicks_since(self, moment: float) -> int:
        return int(self.sql(f"SELECT count(*) FROM clicks WHERE clicked_at >= to_timestamp({moment})"))

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6
