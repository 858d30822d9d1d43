"""A PostgreSQL server of the tests' own."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from uuid import uuid4

import psycopg


def find_programs():
    """Returns the folder of PostgreSQL's programs, or None. Debian keeps them off the PATH."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if found is None:
        return None
    return Path(found).resolve().parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RunningServer:
    """A server on loopback that lets the user `lab` in."""

    def __init__(self, port):
        self.port = port

    def new_database(self, encoding="UTF8"):
        """Creates an empty database, and returns its address."""
        server = f"postgresql://lab@127.0.0.1:{self.port}"
        name = f"study_{uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")
        return f"{server}/{name}"


class Server(RunningServer):
    """A server on loopback, which keeps its data in `folder`. A test may stop it and start it again."""

    def __init__(self, programs, folder):
        super().__init__(free_port())
        self.programs = programs
        self.folder = folder
        self.user = None
        if os.name == "posix" and os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self.user = "postgres"
            shutil.chown(folder, self.user)
        self.run("initdb", "-U", "lab", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")

    def run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self.run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def stop(self):
        """Stops the server at once, as a crash would."""
        self.run("pg_ctl", "-w", "-m", "immediate", "stop")
