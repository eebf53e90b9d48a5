"""Loaded into a Python runtime under test: it may reach only the loopback ports in SOULGIT_TEST_PORTS."""

import os
import sys

PORTS = {int(port) for port in os.environ.get("SOULGIT_TEST_PORTS", "").split()}


def refuse_other_addresses(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        if arguments[0] not in (None, "127.0.0.1", b"127.0.0.1", "localhost"):
            raise OSError(f"the tests look up no host: {arguments[0]}")
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host, port = arguments[1][:2]
        if host not in ("127.0.0.1", "localhost") or port not in PORTS:
            raise ConnectionRefusedError(f"the tests reach only their own mock, not {host}:{port}")


if PORTS:
    sys.addaudithook(refuse_other_addresses)
