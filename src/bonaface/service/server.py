"""Listening on a port."""

import ipaddress
import logging
import socket
import ssl
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from bonaface.errors import InputError
from bonaface.service.config import STRONG_KEY, ChallengeLimits


class Listener:
    """A bound port. It is bound first, so that a port in use is reported before the networks are loaded."""

    def __init__(self, host: str, port: int, certificate: str | None = None, key: str | None = None) -> None:
        if certificate:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
            except OSError as error:
                raise InputError(f"{certificate} and its key are not a matching pair of PEM files") from error
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise InputError(f"cannot listen: {error.strerror}; choose another --port or --host") from error
        # asyncio sets this only on sockets of its own making. Without it, each reply waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._certificate, self._key = certificate, key
        address, port = self._socket.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        self.exposed = not bound.is_loopback
        shown = "localhost" if bound.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"{'https' if certificate else 'http'}://{shown}:{port}"

    def require_strong(self, api_key: str) -> None:
        if self.exposed and len(api_key) < STRONG_KEY:
            raise InputError(f"beyond loopback, the API key needs at least {STRONG_KEY} characters")

    def run(self, app: FastAPI) -> None:
        """Serve until told to stop, then finish the requests in hand."""
        logging.getLogger("python_multipart").setLevel(logging.ERROR)  # The sender of a bad form is told.
        config = uvicorn.Config(
            app,
            ssl_certfile=self._certificate,
            ssl_keyfile=self._key,
            log_level="warning",
            access_log=False,  # A URL can hold an applicant's id, and no log can be erased with them.
            server_header=False,
            # A frame that is a little over its limit gets a refusal in words. A far larger one is never held.
            ws_max_size=2 * ChallengeLimits.frame_bytes,
            ws_per_message_deflate=False,  # JPEGs do not shrink.
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])
