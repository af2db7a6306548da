"""Tells whether a gRPC target is this machine, which no proxy could reach."""

import ipaddress
import re

_SCHEME = re.compile(r"(?:dns|ipv4|ipv6):(?://[^/]*/|/)?")


def is_loopback(target: str) -> bool:
    if target.startswith(("unix:", "unix-abstract:")):
        return True
    scheme = _SCHEME.match(target)
    addresses = target[scheme.end() if scheme else 0 :].split(",")
    return all(_is_this_machine(_host_of(address)) for address in addresses)


def _host_of(address: str) -> str:
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".lower().removesuffix(".").endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
