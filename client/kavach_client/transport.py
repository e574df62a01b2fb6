"""HTTP with retries that can never do a thing twice."""

import random
from time import sleep
from typing import Any

import httpx

from kavach_client.errors import ApiError, KavachError, UnreachableError

Json = dict[str, Any]

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60


class Transport:
    def __init__(self, http: httpx.Client, url: str, api_key: str, retries: int) -> None:
        self._http, self._url, self._retries = http, url.rstrip("/"), retries
        self._headers = {"Authorization": f"Bearer {api_key}"}

    def get(self, path: str, **query: str | float | None) -> Json:
        return self._call("GET", path, repeatable=True, params=_given(query), headers=self._headers)

    def post(self, path: str, body: Json, *, key: str | None = None, reads: bool = False) -> Json:
        """Only a request with a key, or one that merely reads, is sent again after a lost reply."""
        headers = {**self._headers, **_given({"Idempotency-Key": key})}
        repeatable = reads or key is not None
        return self._call("POST", path, repeatable=repeatable, json=_given(body), headers=headers)

    def _call(self, method: str, path: str, *, repeatable: bool, **request: Any) -> Json:
        for attempt in range(self._retries):
            try:
                return self._once(method, path, **request)
            except KavachError as error:
                if not _may_retry(error, repeatable):
                    raise
                backoff = _FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1)
                asked = error.retry_after if isinstance(error, ApiError) else None
                sleep(min(max(backoff, asked or 0), _LONGEST_PAUSE))
        return self._once(method, path, **request)

    def _once(self, method: str, path: str, **request: Any) -> Json:
        try:
            response = self._http.request(method, self._url + path, **request)
        except httpx.RequestError as error:
            raise UnreachableError(f"No answer came from {self._url}: {error!r}") from error
        status, body = response.status_code, _json_object(response)
        if body is not None and (response.is_success or (status == 402 and "state" in body)):
            return body
        wait = response.headers.get("Retry-After", "")
        retry_after = float(wait) if wait.isdecimal() else None
        if body is None or not {"code", "message"} <= body.keys():
            message = f"{self._url} answered with HTTP {status}, and not as Kavach does."
            raise ApiError(status, "unexpected_reply", message, retry_after=retry_after)
        raise ApiError(status, body["code"], body["message"], body.get("param"), retry_after)


def _may_retry(error: KavachError, repeatable: bool) -> bool:
    if isinstance(error, ApiError):
        return error.status == 429 or (repeatable and error.status >= 500)
    return repeatable or isinstance(error.__cause__, _NEVER_SENT)


def _json_object(response: httpx.Response) -> Json | None:
    try:
        body = response.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def _given(values: Json) -> Json:
    return {name: value for name, value in values.items() if value is not None}
