"""A real server with a database of its own, a key and some links."""

import os
import subprocess
import tempfile
import unittest
import uuid
from contextlib import ExitStack

EMAIL = "owner@example.com"
LINKS = "keyword,url,title,timestamp,clicks,tags\n" + "".join(
    f"k{number},https://example.com/{number},Page {number},2020-01-{number:02} 10:00:00,{number},t{number}\n"
    for number in range(1, 13)
)


class WithServer(unittest.TestCase):
    def setUp(self) -> None:
        stack = self.enterContext(ExitStack())
        scratch, name = os.environ["SCRATCH_DATABASE_URL"], f"clients_{uuid.uuid4().hex}"
        subprocess.run(["psql", "-qX", scratch, "-c", f"CREATE DATABASE {name}"], check=True)
        folder, binary = stack.enter_context(tempfile.TemporaryDirectory()), os.environ["WAYPOST"]
        settings = {"DATABASE_URL": f"{scratch.rsplit('/', 1)[0]}/{name}", "WAYPOST_DATA_DIR": folder}
        settings |= {"WAYPOST_LISTEN": "127.0.0.1:0", "WAYPOST_RATE_LIMITS": "off"}
        server = stack.enter_context(subprocess.Popen([binary], env=settings, stdout=subprocess.PIPE, text=True))
        stack.callback(server.kill)
        assert server.stdout
        self.base = server.stdout.readline().split()[-1]

        def run(*words: str) -> str:
            return subprocess.check_output([binary, *words], env=settings, input="correct horse", text=True)

        run("user", "add", EMAIL, "--password-stdin")
        self.key = run("key", "add", EMAIL).strip()
        with open(f"{folder}/links.csv", "w") as file:
            file.write(LINKS)
        run("import", file.name, "--user", EMAIL)
