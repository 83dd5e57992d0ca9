"""What can sit at a server's address: a bad line, or something that answers wrongly."""

import contextlib
import http.server
import json
import select
import socket
import socketserver
import ssl
import threading


class _Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = True

    def __init__(self, port, handler):
        super().__init__(("127.0.0.1", port), handler)
        self.closing = False
        self._thread = threading.Thread(target=self.serve_forever, args=(0.02,))
        self._thread.start()

    def __exit__(self, *_):
        self.closing = True
        self.shutdown()
        self.server_close()
        self._thread.join()

    def handle_error(self, *_):
        """Callers hang up on these all the time."""


class Line(_Listener):
    """Carries a server's public port to its real one, and counts the bytes.

    Each entry of `cuts` breaks one connection, once it has carried that many bytes one way.
    """

    def __init__(self, server):
        self.target = server.port
        self.cuts = []
        self.carried = {"up": 0, "down": 0}
        super().__init__(server.public_port, self._carry)

    def _carry(self, near, *_):
        with socket.create_connection(("127.0.0.1", self.target)) as far:
            routes = {near: (far, "up"), far: (near, "down")}
            carried = {"up": 0, "down": 0}
            while not self.closing:
                for source in select.select(list(routes), [], [], 0.05)[0]:
                    sink, direction = routes[source]
                    room = self.cuts[0] - carried[direction] if self.cuts else 65536
                    data = source.recv(max(room, 1))
                    if not data:
                        return
                    sink.sendall(data)
                    carried[direction] += len(data)
                    self.carried[direction] += len(data)
                    if self.cuts and carried[direction] >= self.cuts[0]:
                        self.cuts.pop(0)
                        return self._hang_up(sink)

    @staticmethod
    def _hang_up(sink):
        # Not by a reset, which would also drop what has been carried but not yet read.
        sink.shutdown(socket.SHUT_WR)
        with contextlib.suppress(OSError):
            while sink.recv(65536):
                pass


class DeadEnd(_Listener):
    """Hangs up on every caller, and counts them."""

    def __init__(self, server):
        self.calls = []
        super().__init__(server.public_port, lambda _, address, __: self.calls.append(address))


class Impostor(_Listener):
    """Speaks TLS as `key` and gives every request `reply`: a status, a body and perhaps headers."""

    def __init__(self, server, key, reply):
        self.reply = reply
        self.requests = []
        self.tls = key.present_in(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        super().__init__(server.public_port, self._answer)

    def _answer(self, connection, address, _):
        with self.tls.wrap_socket(connection, server_side=True) as secured:
            _Answer(secured, address, self)


class _Answer(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(f"{self.command} {self.path}")
        status, body, *headers = self.server.reply
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
