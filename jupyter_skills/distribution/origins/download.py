"""Fetches an archive over HTTP."""

import logging
import netrc
import time
from collections.abc import Iterator
from typing import IO

import httpx

from jupyter_skills.distribution import limits
from jupyter_skills.distribution.origins.archive import copy_limited
from jupyter_skills.distribution.origins.origin import SkillOrigin, without_credentials
from jupyter_skills.errors import UnavailableError

SILENCE_SECONDS = 30

_log = logging.getLogger(__name__)


def download(origin: SkillOrigin, file: IO[bytes]) -> None:
    """Write what the origin's URL serves into `file`, within the limits on time and size."""
    try:
        copy_limited(_chunks(origin), file, origin.shown)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = without_credentials(str(error)).rstrip(".")
        message = f"This cannot be downloaded: {cause}. Check the URL, or give the file."
        raise UnavailableError(message, path=origin.shown) from None


def _chunks(origin: SkillOrigin) -> Iterator[bytes]:
    deadline = time.monotonic() + limits.FETCH_SECONDS
    auth = None if httpx.URL(origin.address).userinfo else _netrc()
    with httpx.stream(
        "GET", origin.address, auth=auth, follow_redirects=True, timeout=SILENCE_SECONDS
    ) as reply:
        if not reply.is_success:
            raise httpx.HTTPError(f"the server answered {reply.status_code} {reply.reason_phrase}")
        if (length := reply.headers.get("content-length", "")).isdecimal():
            limits.ARCHIVE.check(origin.shown, size=int(length))
        for chunk in reply.iter_bytes():
            if time.monotonic() > deadline:
                raise httpx.HTTPError(f"it took more than {limits.FETCH_SECONDS} s")
            yield chunk


def _netrc() -> httpx.Auth | None:
    try:
        return httpx.NetRCAuth()
    except (OSError, netrc.NetrcParseError) as error:
        _log.debug("~/.netrc gives no credentials: %s", type(error).__name__)
        return None
