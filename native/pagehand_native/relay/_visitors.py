"""Whose request this is."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from starlette.requests import Request

from ._counters import log


class Visitors:
    """Tells visitors apart, believing X-Forwarded-For only as far as declared proxies wrote it."""

    def __init__(self, trusted_proxies: Iterable[str], hops: int = 0) -> None:
        """So many `hops` are proxies whatever their addresses, as on a host that hides them."""
        self._hops = hops
        self._proxies = [ip_network(proxy, strict=False) for proxy in trusted_proxies]
        self._warned = False

    def identify(self, request: Request) -> str:
        hops = ",".join(request.headers.getlist("x-forwarded-for"))
        claimed = hops.split(",") if hops else []
        address = _address(request.client.host if request.client else "")
        if self.ignores_forwarding(request) and not self._warned:
            self._warned = True
            log.warning("Ignoring X-Forwarded-For. If %s is yours, add --trusted-proxy.", address)
        for _ in range(min(self._hops, len(claimed))):
            address = _address(claimed.pop())
        while claimed and self._is_proxy(address):
            address = _address(claimed.pop())
        if isinstance(address, IPv6Address):  # One connection has a whole network to pick from.
            return str(ip_network((int(address), 64), strict=False))
        return str(address)

    def ignores_forwarding(self, request: Request) -> bool:
        peer = _address(request.client.host if request.client else "")
        return "x-forwarded-for" in request.headers and not (self._hops or self._is_proxy(peer))

    def _is_proxy(self, address: IPv4Address | IPv6Address | None) -> bool:
        return address is not None and any(address in proxy for proxy in self._proxies)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    text = text.strip()
    if text.startswith("[") or text.count(":") == 1:  # Some proxies add the port.
        text = text.lstrip("[").partition("]" if "]" in text else ":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
