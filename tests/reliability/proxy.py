"""A TCP proxy on loopback that can drop a server's responses."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, address):
        host, _, port = address.rpartition(":")
        self._target = host, int(port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        #: While set, requests are forwarded, and a connection is closed at its next response.
        self.is_dropping = False
        self.dropped_count = 0
        threading.Thread(target=self._accept_connections, daemon=True).start()

    def _accept_connections(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve_connection, args=[client], daemon=True).start()

    def _serve_connection(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            for endpoint in (client, server):
                endpoint.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            request_thread = threading.Thread(
                target=_forward_bytes, args=[client, server], daemon=True
            )
            request_thread.start()
            with suppress(OSError):
                self._forward_responses(server, client)
            _shut_down(client, server)
            request_thread.join()

    def _forward_responses(self, server, client):
        """Parse HTTP/2 frames, so that a DATA frame is dropped and not a ping."""
        with server.makefile("rb") as frames:
            while len(header := frames.read(9)) == 9:
                body = frames.read(int.from_bytes(header[:3], "big"))
                is_data = header[3] == 0
                if is_data and self.is_dropping:
                    self.dropped_count += 1
                    return
                client.sendall(header + body)

    def close(self):
        _shut_down(self._listener)
        self._listener.close()


def _forward_bytes(source, sink):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    _shut_down(source, sink)


def _shut_down(*sockets):
    for endpoint in sockets:
        with suppress(OSError):
            endpoint.shutdown(socket.SHUT_RDWR)
