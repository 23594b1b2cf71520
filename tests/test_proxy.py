"""Every proxy here is on loopback, and no name is really looked up."""

import importlib.util
import os
import select
import socket
import socketserver
import threading

import pytest
from support.model import Endpoint
from support.user import holders, need, said

from daymem.distill.openai_route import proxy_for

NAMES = {"localhost": "127.0.0.1", "nas.home.test": "127.0.0.1", "gpu.test": "10.1.2.3", "clash.test": "198.18.0.7"}
REMOTE = "http://model.test/v1"


@pytest.fixture(autouse=True)
def network(home, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    look_up = socket.getaddrinfo

    def from_table(host, port, family=0, type=0, proto=0, flags=0):
        return look_up(NAMES.get(host, host), port, family, type, proto, socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", from_table)


@pytest.fixture
def user(user, endpoint):
    user.use_model(endpoint)
    user("ingest", user.chat_file(said(user.day(1), "修好了热水器")))
    return user


@pytest.fixture
def proxy():
    proxy = Endpoint()
    yield proxy
    proxy.close()


@pytest.fixture
def socks(endpoint):
    """A SOCKS5 proxy that leads every connection to the endpoint, or hangs up once `is_broken`."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(256)
            if server.is_broken:
                return
            client.sendall(b"\x05\x00")
            server.asked_for.append(client.recv(512))
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", int(endpoint.url.rpartition(":")[2]))) as model:
                while data := (ready := select.select([client, model], [], [])[0][0]).recv(65536):
                    (model if ready is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.is_broken, server.asked_for = True, False, []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "nas.home.test"])
def test_a_local_model_is_reached_directly(user, endpoint, proxy, monkeypatch, host):
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("all_proxy", proxy.url.replace("http", "socks4"))
    user.configure(base_url=endpoint.url.replace("127.0.0.1", host))
    user("run")
    assert (len(endpoint.requests), len(proxy.requests)) == (1, 0)


def test_only_what_is_outside_the_local_network_has_a_proxy(proxy, monkeypatch):
    monkeypatch.setenv("all_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "excepted.test")
    direct = ["192.168.1.5", "172.20.0.2", "100.100.1.1", "[::1]", "[fd00::2]", "0.0.0.0", "nas", "mac.local"]
    direct += ["host.docker.internal", "gpu.test", "api.excepted.test"]
    outside = ["203.0.113.9", "[2001:db8::1]", "clash.test", "model.test"]
    assert [host for host in direct + outside if proxy_for(f"http://{host}:11434/v1")] == outside


def test_a_remote_model_is_reached_through_the_proxy_for_its_scheme(user, proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("all_proxy", proxy.url.replace("http", "socks4"))
    user.configure(base_url=REMOTE)
    user("run")
    assert [headers["host"] for headers in proxy.headers] == ["model.test"]


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_works(user, socks, monkeypatch, scheme):
    need(importlib.util.find_spec("socksio"), "socksio is missing; install daymem again")
    monkeypatch.setenv("all_proxy", f"{scheme}://{socks.address}")
    user.configure(base_url=REMOTE)
    user("run")
    assert user.level1(user.day(1))["title"] == "模型写的标题" and b"model.test" in socks.asked_for[0]


@pytest.mark.parametrize("fault", ["socks4", "socks5 hangs up", "socks5 closed", "http closed"])
def test_a_proxy_that_does_not_work_is_a_recorded_failure(user, socks, monkeypatch, fault):
    socks.is_broken = True
    user.configure(base_url=REMOTE)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}" if "closed" in fault else socks.address
        scheme = fault.split()[0]
        monkeypatch.setenv("all_proxy", f"{scheme}://me:hunter2@{address}")
        assert f"through the proxy {scheme}://{address}" in user("run", fails=True).stderr
    report = user.json("status")
    assert "proxy" in report["failures"]["model"]["error"] and report["failed"] == []
    assert holders(user.root, "hunter2") == []
