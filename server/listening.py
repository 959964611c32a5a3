"""The application behind waitress."""

import logging
import socket
from functools import partial
from typing import Any

from waitress.server import create_server

from spanloop import limits, process
from spanloop.errors import InputError
from spanloop.site import Site

from .app import create_app
from .receiving import Channel


def listen(site: Site, host: str, port: int) -> tuple[Any, str]:
    """A server that has its port but is not yet running, and its address."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Can't listen on {host}:{port}: {error.strerror}. Choose another with --port or --host."
        ) from None
    site.database.serve_people()
    proxy = site.settings.trusted_proxy
    forwarding: dict[str, Any] = (
        {"trusted_proxy": proxy, "trusted_proxy_headers": "x-forwarded-for"} if proxy else {}
    )
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every request that waits
    app = create_app(site)
    process.settle_in()
    server: Any = create_server(
        app,
        sockets=[listener],
        threads=16,
        connection_limit=900,
        asyncore_use_poll=True,
        max_request_body_size=limits.UPLOAD_BYTES,
        outbuf_high_watermark=2 * 1024**2,  # a download may hold this much memory
        ident="Spanloop",
        **forwarding,
    )
    server.channel_class = partial(Channel, app)
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return server, f"http://{shown}:{listener.getsockname()[1]}"
