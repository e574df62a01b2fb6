import subprocess
import sys

import pytest

from kavach_site.api import throttle
from kavach_site.api.throttle import RateLimitedError, Throttle
from tests.support.processes import Redis, eventually, free_port


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    server = Redis(tmp_path_factory.mktemp("redis")).start()
    yield server
    server.kill()


def passes(limiter, key):
    try:
        limiter.count(key)
    except RateLimitedError:
        return False
    return True


def test_each_key_has_its_own_allowance():
    limiter = Throttle(3)
    assert [passes(limiter, key) for key in "aaaab"] == [True, True, True, False, True]


def test_a_refusal_says_when_to_come_back():
    limiter = Throttle(1)
    limiter.count("a")
    with pytest.raises(RateLimitedError) as refusal:
        limiter.count("a")
    assert 1 <= refusal.value.retry_after <= 60


@pytest.mark.parametrize("shared", [False, pytest.param(True, marks=pytest.mark.redis)])
def test_the_allowance_returns_with_the_next_window(request, monkeypatch, shared):
    monkeypatch.setattr(throttle, "WINDOW_SECONDS", 1)
    limiter = Throttle(2, request.getfixturevalue("redis").url if shared else "")
    eventually(lambda: not passes(limiter, "returning"))
    assert eventually(lambda: passes(limiter, "returning"))


def test_a_window_that_has_ended_is_not_kept(monkeypatch):
    monkeypatch.setattr(throttle, "WINDOW_SECONDS", 0)
    limiter = Throttle(1)
    assert all(passes(limiter, f"link{number}") for number in range(100))
    assert len(limiter._windows) == 1


@pytest.mark.redis
@pytest.mark.parametrize("limit", [7, 503])
def test_processes_share_one_allowance(redis, limit):
    limiters = [Throttle(limit, redis.url) for _ in range(3)]
    assert sum(passes(each, f"key{limit}") for _ in range(limit) for each in limiters) == limit


def test_while_redis_is_down_a_process_counts_by_itself():
    limiter = Throttle(3, f"redis://127.0.0.1:{free_port()}/0")
    assert [passes(limiter, "a") for _ in range(4)] == [True, True, True, False]


FIRST_REQUESTS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from kavach_site.api.throttle import Throttle

assert "redis" not in sys.modules
list(ThreadPoolExecutor(16).map(lambda _: Throttle(3, sys.argv[1]), range(16)))
"""


def test_a_new_process_can_take_its_first_requests_at_once():
    url = f"redis://127.0.0.1:{free_port()}/0"
    done = subprocess.run([sys.executable, "-c", FIRST_REQUESTS, url], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
