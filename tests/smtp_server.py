"""An SMTP server on loopback that wants a password. It prints its port, then each mail as JSON.

Usage: smtp_server.py plain|tls|starttls CERTIFICATE KEY
"""

import asyncio
import email
import email.policy
import json
import logging
import ssl
import sys
import warnings

from aiosmtpd.smtp import SMTP, AuthResult


class Printer:
    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail = {"from": envelope.mail_from, "to": envelope.rcpt_tos, "text": message.get_content()}
        print(json.dumps(mail), flush=True)
        return "250 OK"


def authenticate(_server, _session, _envelope, _mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"waypost", b"p@ss"), handled=False)


async def main(mode, certificate, key):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)

    def connection():
        return SMTP(
            Printer(),
            hostname="localhost",
            authenticator=authenticate,
            auth_required=True,
            auth_require_tls=mode == "starttls",
            tls_context=tls if mode == "starttls" else None,
        )

    loop = asyncio.get_running_loop()
    server = await loop.create_server(connection, "127.0.0.1", 0, ssl=tls if mode == "tls" else None)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


# aiosmtpd warns of a password without TLS, of refused handshakes, and of its own deprecations.
warnings.simplefilter("ignore")
logging.disable(logging.ERROR)
asyncio.run(main(*sys.argv[1:]))
