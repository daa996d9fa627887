"""Proxies and certificates, for each HTTP client. Every server here is on loopback."""

import socket
import socketserver
import ssl
import struct
import threading
from contextlib import suppress

import pytest
import trustme

from chesseval.core.errors import Stopped
from tests.support.server import Server

pytestmark = pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "compat"])


class Tunnel(socketserver.StreamRequestHandler):
    """A proxy for CONNECT and for SOCKS 5, which notes what it is told in the clear."""

    def handle(self):
        port = self._socks() if self.rfile.peek(1).startswith(b"\5") else self._connect()
        if port:
            with socket.create_connection(("127.0.0.1", port)) as server:
                threading.Thread(target=pipe, args=[server, self.request], daemon=True).start()
                pipe(self.request, server)

    def _connect(self):
        head = b"".join(iter(self.rfile.readline, b"\r\n")).decode()
        self.server.heard.append(head)
        self.wfile.write(f"HTTP/1.1 {self.server.status}\r\nContent-Length: 0\r\n\r\n".encode())
        return self.server.status.startswith("200") and int(head.split()[1].split(":")[1])

    def _socks(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        is_name = self.rfile.read(4)[3] == 3
        self.server.heard.append(repr(self.rfile.read(self.rfile.read(1)[0] if is_name else 4)))
        [port] = struct.unpack(">H", self.rfile.read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return port


def pipe(source, sink):
    with suppress(OSError):
        while piece := source.recv(65536):
            sink.sendall(piece)
        sink.shutdown(socket.SHUT_WR)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads, proxy.block_on_close = True, False
        proxy.heard, proxy.status = [], "200 OK"
        proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """A certificate authority that is trusted through REQUESTS_CA_BUNDLE alone."""
    for name in ("https_proxy", "all_proxy", "no_proxy", "ssl_cert_file"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    return authority


@pytest.fixture
def server(authority):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with Server(tls) as server:
        yield server


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("HTTPS_PROXY", ""), ("ALL_PROXY", "http://"), ("ALL_PROXY", "socks5://")],
)
def test_call_goes_through_the_proxy_which_never_hears_the_key(
    ask, server, proxy, monkeypatch, provider, variable, scheme
):
    if scheme.startswith("socks"):
        pytest.importorskip("aiohttp_socks", reason="needs the `socks` extra")
    monkeypatch.setenv(variable, scheme + proxy.address)
    assert ask(server.spec(provider, "retries=0")).answer == "e1e8"
    [heard] = proxy.heard
    assert "sk-toy" not in heard


def test_proxy_that_refuses_stops_the_run_and_its_password_is_not_kept(
    ask, bench, server, proxy, monkeypatch, provider
):
    proxy.status = "407 Proxy Authentication Required"
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:made-up-p%40ssword@{proxy.address}")
    with pytest.raises(Stopped, match="the proxy refused") as stopped:
        ask(server.spec(provider))
    stored = b"".join(path.read_bytes() for path in bench.folder.glob("results/store*"))
    assert b"made-up-p" not in stored + str(stopped.value).encode()
    assert (bench.stored("failed"), bench.stored("lost")) == (1, 0)


def test_client_certificate(ask, server, authority, tmp_path, provider):
    authority.configure_trust(server.tls)
    server.tls.verify_mode = ssl.CERT_REQUIRED
    assert ask(server.spec(provider, "retries=0")).error
    authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path(tmp_path / "me.pem")
    assert ask(server.spec(provider, f"client_cert={tmp_path / 'me.pem'}")).answer == "e1e8"
