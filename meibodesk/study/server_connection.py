"""A connection to PostgreSQL that gives up on a lost server within three seconds, on every system.

libpq's own limit, `tcp_user_timeout`, works on Linux alone. Nor would a limit on each statement do, as one may rightly
take minutes. So when an answer is late, a second connection finds out whether the server is still there.
"""

import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import PGconn, Ping

Answer = TypeVar("Answer")

# Together, these are the time that it takes to notice a loss. libpq allows no shorter limit on connecting.
SILENCE_SECONDS = 1
PROBE_SECONDS = 2


class ServerLostError(psycopg.OperationalError):
    """The server answers neither on this connection nor on a new one."""


class ServerConnection(psycopg.Connection[Any]):
    """A connection whose every wait raises `ServerLostError`, and closes it, if the server has gone."""

    _is_pinging = False

    def wait(self, gen: PQGen[Answer], *arguments: Any, **keywords: Any) -> Answer:
        """psycopg calls this for each exchange with the server."""
        return super().wait(self._watched(gen), *arguments, **keywords)

    def is_alive(self) -> bool:
        """Says whether this idle connection still works, as it may not after a laptop has slept."""
        self._is_pinging = True
        try:
            self.autocommit = True  # so that no transaction begins
            self.execute("")
            self.autocommit = False
        except ServerLostError:
            raise  # a new connection has been tried already
        except psycopg.OperationalError:
            return False
        finally:
            self._is_pinging = False
        return True

    def _watched(self, exchange: PQGen[Answer]) -> PQGen[Answer]:
        """Passes an exchange's steps on. psycopg resumes it when the socket is ready, and ten times a second if not."""
        last_heard = time.monotonic()
        try:
            awaited = next(exchange)
            while True:
                is_ready = yield awaited
                if is_ready:
                    last_heard = time.monotonic()
                elif time.monotonic() - last_heard > SILENCE_SECONDS:
                    self._end_if_lost()
                    last_heard = time.monotonic()
                awaited = exchange.send(is_ready)
        except StopIteration as end:
            answer: Answer = end.value
            return answer

    def _end_if_lost(self) -> None:
        if not _server_answers(self.info.dsn):
            self.pgconn.finish()
            raise ServerLostError("the server does not answer")
        if self._is_pinging:  # a ping is never slow, so the server is there but this connection no longer reaches it
            self.pgconn.finish()
            raise psycopg.OperationalError("the connection is lost")


def _server_answers(address: str) -> bool:
    """Says whether a server answers a new connection, even if only to refuse it, as one that is full does."""
    try:
        psycopg.connect(address, connect_timeout=PROBE_SECONDS).close()
    except psycopg.errors.ConnectionTimeout:
        return False
    except psycopg.OperationalError:
        # This tells a refusal from a broken network. It is not asked first, as it stops every thread while it waits.
        return PGconn.ping(address.encode()) != Ping.NO_RESPONSE
    return True
