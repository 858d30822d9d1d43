"""A network that can fall silent, between a test and its own server on loopback."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """Passes connections on from its `port` to a server's. A silent connection stays open, and nothing gets through."""

    def __init__(self, server_port):
        self._server_port = server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = []
        self._silent_sockets = set()
        self.is_silent = False  # for every connection, new ones too
        threading.Thread(target=self._accept, daemon=True).start()

    def silence_open_connections(self):
        """Acts like a router that has forgotten them."""
        self._silent_sockets.update(self._sockets)

    def close(self):
        for end in (self._listener, *self._sockets):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._server_port))
                self._sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError):
            while received := source.recv(65536):
                if not self.is_silent and source not in self._silent_sockets:
                    target.sendall(received)
            if not self.is_silent and source not in self._silent_sockets:
                target.shutdown(socket.SHUT_WR)
