"""How every HTTP provider connects: through the environment's proxy, and with the same trust."""

import os
import ssl
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from chesseval.core.errors import UsageError

if TYPE_CHECKING:
    import aiohttp

CONNECT_SECONDS = 30.0
KEEPALIVE_SECONDS = 5.0
CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


class ProxyRoute:
    """The proxy and the TLS settings for one server.

    :raises UsageError: if one of them is unusable.
    """

    def __init__(self, url: str, proxy: str | None, client_cert: str | None) -> None:
        self._proxy = proxy
        self._is_socks = bool(self._proxy and self._proxy.startswith("socks"))
        if self._is_socks and not (find_spec("aiohttp_socks") and find_spec("socksio")):
            raise UsageError('a SOCKS proxy needs an extra: pip install ".[socks]" in a clone')
        self.tls = _tls(client_cert) if url.startswith("https") else None

    def aiohttp_session(
        self, *middlewares: "aiohttp.ClientMiddlewareType"
    ) -> "aiohttp.ClientSession":
        """Return a session that never retries, and leaves silence to the broker.

        It has no headers of its own, because aiohttp would send those to the proxy as well.
        """
        import aiohttp

        pool: dict[str, Any] = {
            "limit": 0,
            "keepalive_timeout": KEEPALIVE_SECONDS,
            "ssl": self.tls or True,
        }
        timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS)
        session = partial(aiohttp.ClientSession, timeout=timeout, middlewares=middlewares)
        if self._proxy and self._is_socks:
            from aiohttp_socks import ProxyConnector

            # aiohttp_socks knows no socks5h, but its socks5 resolves names remotely too.
            proxy = self._proxy.replace("socks5h:", "socks5:")
            return session(connector=ProxyConnector.from_url(proxy, **pool))
        return session(connector=aiohttp.TCPConnector(**pool), proxy=self._proxy)

    def sdk_options(self, sdk: Any) -> dict[str, Any]:
        """Return the options that make an anthropic or openai client connect in the same way."""
        import httpx2

        client = sdk.DefaultAsyncHttpxClient if self._is_socks else sdk.DefaultAioHttpClient
        pool = httpx2.Limits(max_connections=10_000, keepalive_expiry=KEEPALIVE_SECONDS)
        return {
            "max_retries": 0,
            "timeout": sdk.Timeout(None, connect=CONNECT_SECONDS),
            "http_client": client(
                limits=pool, verify=self.tls or True, proxy=self._proxy, trust_env=False
            ),
        }


def proxy_for(url: str) -> str | None:
    """Return the proxy that the environment names for an address, if any."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    proxies = {} if proxy_bypass(parts.netloc) else getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _tls(client_cert: str | None) -> ssl.SSLContext:
    import httpx2

    variable = next((name for name in CA_VARIABLES if os.environ.get(name)), None)
    try:
        if variable:
            context = ssl.create_default_context(cafile=os.environ[variable])
        else:
            context = httpx2.create_ssl_context()  # The system's own trust, on every system.
    except OSError as error:
        raise UsageError(
            f"cannot read the certificates in {variable}: {error}. "
            "Name a PEM file there, or unset it"
        ) from None
    if client_cert:
        try:
            context.load_cert_chain(os.path.expanduser(client_cert), password="")  # noqa: PTH111
        except OSError as error:
            needs = "a PEM file with the certificate and its unencrypted key"
            raise UsageError(f"client_cert takes {needs}: {client_cert}: {error}") from None
    return context
