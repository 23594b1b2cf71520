"""Which proxy an endpoint is reached through. Chats for a model on this machine or its network go through none."""

import re
import socket
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".home", ".home.arpa", ".internal")
# Not `is_private`, which takes in 198.18.0.0/15: Clash answers every public name with an address from there.
LOCAL_NETWORKS = (
    "0.0.0.0/32",
    "127.0.0.0/8",
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "169.254.0.0/16",
    "100.64.0.0/10",  # Tailscale
    "::/127",
    "fc00::/7",
    "fe80::/10",
)


def proxy_for(url: str) -> str:
    """Return the proxy from the environment, or else from the system's settings. Empty for a direct connection."""
    parts = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc) or is_local(parts.hostname or ""):
        return ""
    if "://" not in proxy:
        return f"http://{proxy}"
    return proxy.replace("socks://", "socks5://")  # as GNOME writes it


def is_local(host: str) -> bool:
    is_bare_name = "." not in host and ":" not in host
    if is_bare_name or host.rstrip(".").endswith(LOCAL_SUFFIXES):
        return True
    try:
        addresses = [ip_address(address[0]) for *_, address in socket.getaddrinfo(host, None)]
    except OSError:  # a name that only the proxy can look up
        return False
    return all(any(address in ip_network(network) for network in LOCAL_NETWORKS) for address in addresses)


def without_password(proxy: str) -> str:
    return re.sub("//.*@", "//", proxy)
