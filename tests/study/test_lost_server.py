"""A server that falls silent. The proxy acknowledges all that it is sent, so no limit of the system's own can help."""

import threading
from dataclasses import replace

import psycopg
import pytest
import sqlalchemy as sql

from meibodesk.study import database, schema
from meibodesk.study.database import StorageError
from meibodesk.study.folder import Study
from meibodesk.study.server_connection import PROBE_SECONDS, SILENCE_SECONDS
from tests.support.proxy import Proxy

HANG_SECONDS = 60
SLOW_STATEMENT = sql.text(f"SELECT 'done' FROM pg_sleep({SILENCE_SECONDS + PROBE_SECONDS + 0.5})")


@pytest.fixture
def proxy(server):
    """The way to the server. It breaks the connections of a test that hangs, and that test then fails."""
    proxy = Proxy(server.port)
    rescue = threading.Timer(HANG_SECONDS, proxy.close)
    rescue.start()
    yield proxy
    has_hung = rescue.finished.is_set()
    rescue.cancel()
    proxy.close()
    assert not has_hung


@pytest.fixture
def remote(team_study, server, proxy):
    """The study as it is reached through the proxy, with a connection that is open already."""
    address = team_study.marker.database.replace(f":{server.port}/", f":{proxy.port}/")
    marker = replace(team_study.marker, database=address)
    (team_study.folder / "study.json").write_bytes(marker.encode())
    with Study.open(team_study.folder) as study:
        yield study


def save(study, value):
    with study.writing() as db:
        database.put_setting(db, "colour", value)


def saved(study):
    with study.reading() as db:
        return database.setting(db, "colour")


def test_a_save_gives_up_on_a_silent_server_and_works_once_it_is_back(remote, proxy):
    proxy.is_silent = True
    with pytest.raises(StorageError, match="the server does not answer"):
        save(remote, "red")
    with pytest.raises(StorageError, match="timeout"):
        save(remote, "red")

    proxy.is_silent = False
    save(remote, "green")
    assert saved(remote) == "green"


@pytest.mark.parametrize("further_names", [[], ["a"], ["a", "b"]], ids=["at the commit", "one row", "several rows"])
def test_a_server_that_falls_silent_during_a_save_is_given_up(remote, proxy, further_names):
    with pytest.raises(StorageError, match="the server does not answer"), remote.writing() as db:
        database.put_setting(db, "colour", "red")
        proxy.is_silent = True
        database.upsert(db, schema.settings, [{"name": name, "value": 1} for name in further_names])

    proxy.is_silent = False
    assert saved(remote) is None


def test_a_connection_that_the_network_has_forgotten_is_replaced(remote, proxy):
    proxy.silence_open_connections()
    save(remote, "red")
    assert saved(remote) == "red"


def test_a_slow_statement_is_waited_for(remote):
    with remote.reading() as db:
        assert db.scalar(SLOW_STATEMENT) == "done"


def test_a_slow_statement_is_waited_for_on_a_server_that_takes_no_more_connections(team_study, server):
    name = team_study.engine.url.database
    with psycopg.connect(f"postgresql://lab@127.0.0.1:{server.port}/postgres", autocommit=True) as administrator:
        administrator.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    with team_study.reading() as db:
        assert db.scalar(SLOW_STATEMENT) == "done"
