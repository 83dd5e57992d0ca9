"""What can sit at a server's address: a bad line, or something that answers wrongly."""

import base64
import contextlib
import hashlib
import http.server
import json
import random
import select
import socket
import socketserver
import ssl
import threading


class _Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    request_queue_size = 1024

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

    Each connection goes to any of the server's processes that takes it, as from a load balancer.
    Each entry of `cuts` breaks one connection, once it has carried that many bytes one way.
    `cut_each` may instead give that number, or None, for each connection as it opens.
    """

    def __init__(self, server):
        self.server = server
        self.cuts = []
        self.cut_each = None
        self.broken = 0
        self.carried = {"up": 0, "down": 0}
        super().__init__(server.public_port, self._carry)

    def _connect(self):
        for process in random.sample(self.server.processes, len(self.server.processes)):
            with contextlib.suppress(ConnectionRefusedError):
                return socket.create_connection(("127.0.0.1", process.port))
        raise ConnectionRefusedError

    def _carry(self, near, *_):
        own_cut = self.cut_each and self.cut_each()
        with self._connect() as far:
            routes = {near: (far, "up"), far: (near, "down")}
            carried = {"up": 0, "down": 0}
            while not self.closing:
                for source in select.select(list(routes), [], [], 0.2)[0]:
                    sink, direction = routes[source]
                    cuts = [own_cut] if own_cut else self.cuts
                    room = cuts[0] - carried[direction] if cuts else 65536
                    data = source.recv(max(room, 1))
                    if not data:
                        return
                    sink.sendall(data)
                    carried[direction] += len(data)
                    self.carried[direction] += len(data)
                    if cuts and carried[direction] >= cuts[0]:
                        cuts.pop(0)
                        self.broken += 1
                        return self._hang_up(sink)

    @staticmethod
    def _hang_up(sink):
        # Not by a reset, which would also drop what has been carried but not yet read.
        sink.shutdown(socket.SHUT_WR)
        with contextlib.suppress(OSError):
            while sink.recv(65536):
                pass


class Proxy(_Listener):
    """An HTTP proxy that alone knows the names in `ports`, and finds them on loopback."""

    def __init__(self, port, ports, login, method="Basic"):
        self.ports, self.tunnels, self.login, self.method = ports, [], login, method
        super().__init__(port, self._tunnel)

    def _admits(self, header):
        if self.method == "Basic":
            return (
                "Authorization: Basic " + base64.b64encode(self.login.encode()).decode() in header
            )

        def md5(text):
            return hashlib.md5(text.encode()).hexdigest()

        secret = md5(self.login.replace(":", ":office:", 1))
        return md5(f"{secret}:once:{md5('CONNECT:' + header.split()[1])}") in header

    def _tunnel(self, near, *_):
        header = near.recv(65536)
        if not self._admits(header.decode()):
            challenge = f'Proxy-Authenticate: {self.method} realm="office", nonce="once"'
            ending = "Connection: close\r\nContent-Length: 0\r\n\r\n"
            return near.sendall(f"HTTP/1.1 407 Who?\r\n{challenge}\r\n{ending}".encode())
        target = header.split()[1].decode()
        self.tunnels.append(target)
        with socket.create_connection(("127.0.0.1", self.ports[target])) as far:
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while not self.closing:
                for source in select.select([near, far], [], [], 0.2)[0]:
                    if not (data := source.recv(65536)):
                        return
                    (far if source is near else near).sendall(data)


class StoreProxy(_Listener):
    """An HTTP proxy that takes every request to `store`, and keeps removals until it is told."""

    def __init__(self, port, store):
        self.target = store.ports["s3.port"]
        self.removals, self.may_remove = [], threading.Event()
        super().__init__(port, self._carry)

    def __exit__(self, *failure):
        self.may_remove.set()
        super().__exit__(*failure)

    def _carry(self, near, *_):
        with socket.create_connection(("127.0.0.1", self.target)) as far:
            while not self.closing:
                for source in select.select([near, far], [], [], 0.2)[0]:
                    if not (data := source.recv(65536)):
                        return
                    if source is near and b"?delete" in data:
                        self.removals.append(data)
                        self.may_remove.wait()
                    (far if source is near else near).sendall(data)


class DeadEnd(_Listener):
    """Hangs up on every caller, and counts them."""

    def __init__(self, server):
        self.calls = []
        super().__init__(server.public_port, lambda _, address, __: self.calls.append(address))


class Sinkhole(_Listener):
    """Carries the first `limit` bytes of each connection to the server, and then goes silent."""

    def __init__(self, server, limit=0):
        self.target, self.limit = server.port, limit
        self.silenced = 0
        super().__init__(server.public_port, self._swallow)

    def _swallow(self, near, *_):
        with socket.create_connection(("127.0.0.1", self.target)) as far:
            room = self.limit
            while room > 0 and not self.closing:
                for source in select.select([near, far], [], [], 0.05)[0]:
                    data = source.recv(room if source is near else 65536)
                    if not data:
                        return
                    (far if source is near else near).sendall(data)
                    room -= len(data) if source is near else 0
            self.silenced += 1
            while not self.closing:
                select.select([], [], [], 0.05)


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
