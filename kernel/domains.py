"""Merchants as registrable domains, and the web addresses that name them. Nothing is fetched.

A domain is kept and shown in ASCII, so that a letter of another script cannot pass for a Latin one.
"""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import quote, urlsplit, urlunsplit

import idna
from publicsuffixlist import PublicSuffixList

from kernel.errors import InvalidError
from kernel.text import MAX_LABEL

MAX_URL = 2_000
_URL_PUNCTUATION = "%/:=&?#~+!$,;'@()*[]"
# A browser reads a host whose last label is a number as an IP address.
_ENDS_IN_A_NAME = re.compile(r".+\.[a-z][a-z0-9-]*")


class Page(NamedTuple):
    url: str
    merchant: str


def check_page(url: str, *, param: str = "url") -> Page:
    """An https address, spelled so that a browser goes to the host that Kavach read in it."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        port = f":{parts.port}" if parts.port not in (None, 443) else ""
    except ValueError:
        raise _invalid_url("is not a web address", param) from None
    if parts.scheme != "https" or not parts.hostname:
        raise _invalid_url("must start with https:// and the shop's domain", param)
    if "@" in parts.netloc or "\\" in url or not url.isprintable():
        raise _invalid_url("must hold no user name, backslash or hidden character", param)
    host = _ascii_host(parts.netloc.partition(":")[0], param)
    spelled = quote(urlunsplit(parts._replace(netloc=host + port)), safe=_URL_PUNCTUATION)
    if len(spelled) > MAX_URL:
        raise _invalid_url(f"is over {MAX_URL:,} characters", param)
    return Page(spelled, _registrable(host, param))


def check_merchant(name: str, *, param: str = "merchant") -> str:
    """The merchant behind a domain, one of its hosts, or a pasted address."""
    return _registrable(check_host(name, param=param), param)


def check_host(name: str, *, param: str) -> str:
    """A host's name, alone or in a pasted address. It has no port, and is no IP address."""
    name = re.sub(r"^https?://", "", name.strip(), flags=re.IGNORECASE)
    return _ascii_host(re.split(r"[/?#]", name)[0], param)


def as_it_reads(domain: str) -> str:
    """With `xn--` labels in their own script. Show it only beside the ASCII."""
    return idna.decode(domain) if "xn--" in domain else domain


def _ascii_host(host: str, param: str) -> str:
    try:
        encoded = idna.encode(host[:300], uts46=True).decode().removesuffix(".")
    except UnicodeError:
        encoded = ""
    if not _ENDS_IN_A_NAME.fullmatch(encoded):
        message = f"{host[:80]!a} is not a shop's domain, such as example.com."
        raise InvalidError("invalid_domain", message, param)
    return encoded


def _registrable(host: str, param: str) -> str:
    domain = _suffixes().privatesuffix(host)
    if domain is None:
        message = f"Many different owners share {host}; name one shop under it."
        raise InvalidError("invalid_domain", message, param)
    if len(domain) > MAX_LABEL:
        raise InvalidError("invalid_domain", f"The domain is over {MAX_LABEL} characters.", param)
    return domain


@cache
def _suffixes() -> PublicSuffixList:
    """The library's own copy, with the private section: each tenant of a shared host is apart."""
    return PublicSuffixList()


def _invalid_url(fault: str, param: str) -> InvalidError:
    return InvalidError("invalid_url", f"The address {fault}.", param)
