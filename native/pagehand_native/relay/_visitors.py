"""Whose request this is."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from starlette.requests import Request

from ._counters import log


class Visitors:
    """Tells visitors apart, believing X-Forwarded-For only as far as declared proxies wrote it."""

    def __init__(self, trusted_proxies: Iterable[str]) -> None:
        self._proxies = [ip_network(proxy, strict=False) for proxy in trusted_proxies]
        self._warned = False

    def identify(self, request: Request) -> str:
        hops = ",".join(request.headers.getlist("x-forwarded-for"))
        claimed = hops.split(",") if hops else []
        address = _address(request.client.host if request.client else "")
        if claimed and not self._is_proxy(address) and not self._warned:
            self._warned = True
            log.warning("Ignoring X-Forwarded-For. If %s is yours, add --trusted-proxy.", address)
        while claimed and self._is_proxy(address):
            address = _address(claimed.pop())
        if isinstance(address, IPv6Address):  # One connection has a whole network to pick from.
            return str(ip_network((int(address), 64), strict=False))
        return str(address)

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
