"""A loopback relay in front of a test's own server, whose link can be cut or frozen."""

import contextlib
import json
import socket
import threading


class Proxy:
    def __init__(self, port):
        self.target = port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.flowing = threading.Event()
        self.flowing.set()
        self.refusing = False
        self.sockets = []
        threading.Thread(target=self.accept, daemon=True).start()

    def access(self, original, path):
        """Writes a copy of an access file that leads through the relay."""
        address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        path.write_text(json.dumps({**json.loads(original.read_text()), "address": address}))
        return path

    def accept(self):
        with contextlib.suppress(OSError):
            while near := self.listener.accept()[0]:
                if self.refusing:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self.target))
                self.sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self.relay, args=ends, daemon=True).start()

    def relay(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self.flowing.wait()
                sink.sendall(data)
        self.flowing.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def freeze(self):
        """Passes nothing on and closes nothing, as when packets are dropped."""
        self.flowing.clear()

    def cut(self):
        self.refusing = True
        for end in self.sockets:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def heal(self):
        self.refusing = False
        self.flowing.set()

    def close(self):
        self.cut()
        self.flowing.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        for end in [self.listener, *self.sockets]:
            end.close()
