from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection


def race(*attempts):
    """Start them all at once, each on a connection of its own, and return their results."""
    start = Barrier(len(attempts))

    def run(attempt):
        start.wait()
        try:
            return attempt()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(attempts)) as threads:
        return list(threads.map(run, attempts))


def someone_waits_for_my_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone() is not None
