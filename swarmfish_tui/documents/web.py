"""Downloading a document from a URL."""

import ipaddress
import math
import socket
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import PurePosixPath

import httpx2

from swarmfish_tui.documents.formats import extract_prose
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_FILE_BYTES
from swarmfish_tui.domain.scenario import Document

_MAX_REDIRECTS = 8
_REQUEST_TIMEOUT_SECONDS = 20
_DOWNLOAD_TIMEOUT_SECONDS = 60
_SUFFIXES_BY_MEDIA_TYPE = {
    "application/pdf": ".pdf",
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
}


def fetch_document(url: str, on_private_address: Callable[[str], None] | None = None) -> Document:
    """Download `url` and extract its text.

    `on_private_address` is called before each request to a private address, and raises to refuse.
    """
    try:
        current_url = httpx2.URL(url)
        headers = {"User-Agent": "swarmfish-tui"}
        with httpx2.Client(timeout=_REQUEST_TIMEOUT_SECONDS, headers=headers) as client:
            for _ in range(_MAX_REDIRECTS):
                request = client.build_request("GET", current_url)
                if on_private_address:
                    _pin_to_checked_address(request, on_private_address)
                with closing(client.send(request, stream=True)) as response:
                    if not response.has_redirect_location:
                        return _read_document(response, current_url, url)
                current_url = current_url.join(response.headers["location"])
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        cause = str(error) or type(error).__name__
        raise InputError(f"{url}: could not be fetched ({cause})") from error
    raise InputError(f"{url}: redirects more than {_MAX_REDIRECTS} times")


def read_response_body(
    response: httpx2.Response, url: str, timeout_seconds: float = math.inf
) -> bytes:
    """Read a streamed response. Raise InputError for an error status, a timeout or a huge body."""
    if not response.is_success:
        raise InputError(
            f"{url}: the server answered {response.status_code} {response.reason_phrase}"
        )
    body = bytearray()
    deadline = time.monotonic() + timeout_seconds
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_FILE_BYTES:
            raise InputError(f"{url}: past the limit of {MAX_FILE_BYTES / 1e6:g} MB")
        if time.monotonic() > deadline:
            raise InputError(f"{url}: past the limit of {timeout_seconds:g} s")
    return bytes(body)


def _pin_to_checked_address(
    request: httpx2.Request, on_private_address: Callable[[str], None]
) -> None:
    host = request.url.raw_host.decode()
    entries = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = [str(socket_address[0]) for *_, socket_address in entries]
    if all(ipaddress.ip_address(address).is_global for address in addresses):
        # A second DNS lookup could give a different answer, so connect to the checked address.
        request.extensions["sni_hostname"] = host
        request.url = request.url.copy_with(host=addresses[0])
    else:
        on_private_address(str(request.url))


def _read_document(response: httpx2.Response, final_url: httpx2.URL, url: str) -> Document:
    body = read_response_body(response, url, _DOWNLOAD_TIMEOUT_SECONDS)
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    suffix = _SUFFIXES_BY_MEDIA_TYPE.get(media_type, PurePosixPath(final_url.path).suffix)
    extraction = extract_prose(body, suffix, url)
    if not extraction.text:
        raise InputError(
            f"{url}: the page holds no text. It may need JavaScript; paste it instead."
        )
    name = str(final_url.copy_with(userinfo=b"", query=None))
    return Document(name, extraction.text, omissions=extraction.omissions)
