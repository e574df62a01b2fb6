"""Sessions that never wait long for a lock, in a pool that recovers from a restart at once.

The pool's own health check sleeps ever longer after each dead connection, so a request that
meets a poolful of them times out. Here the first dead one has them all checked at once.
"""

from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError

# The isolation is for statements outside a transaction. An administrator's own timeout stands.
_SESSION = """
    SELECT set_config('default_transaction_isolation', 'read committed', false),
        set_config(
            'lock_timeout', COALESCE(NULLIF(current_setting('lock_timeout'), '0'), '10s'), false
        )"""


class DatabaseWrapper(base.DatabaseWrapper):
    def _configure_connection(self, connection: Any) -> bool:
        super()._configure_connection(connection)  # type: ignore[misc]
        connection.execute(_SESSION)
        return True  # there is something to commit

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if (pool := self.pool) is None:
            return connection
        try:
            pool.check_connection(connection)
        except OperationalError:
            pool.putconn(connection)
            pool.check()
            return super().get_new_connection(conn_params)
        return connection
