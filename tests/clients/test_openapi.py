"""Schemathesis sends what it can derive from the OpenAPI document, and compares the answers with it."""

import os
import pathlib
import subprocess
import tempfile

from server import WithServer

CONFIG = pathlib.Path(__file__).resolve().with_name("schemathesis.toml")


class OpenApi(WithServer):
    def test_no_request_gets_a_500_or_an_answer_that_the_document_does_not_describe(self) -> None:
        command = ["schemathesis", "--config-file", str(CONFIG), "run", f"{self.base}/api/openapi.json"]
        command += ["--header", f"Authorization: Bearer {self.key}"]
        command += os.environ.get("SCHEMATHESIS_OPTIONS", "--generation-deterministic --max-examples 10").split()
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(subprocess.run(command, cwd=folder).returncode, 0)
