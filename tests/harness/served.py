"""A lab whose one engine is `berth serve`, with a Podman of its own."""

import os
import shutil
import signal
import socket
import struct

from harness.berth import PROGRAM, STRICT
from harness.lab import Lab, eventually
from harness.needs import need, need_lab

ADDRESS = "192.0.2.11"


def listener_of(path):
    """The ID of the process that listens on a socket."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return struct.unpack("3i", credentials)[0]


class ServedLab(Lab):
    def __init__(self, rootless=False):
        need_lab()
        need(None if shutil.which("podman") else "it needs podman, which `make podman` provides")
        super().__init__(form=False)
        self.home = self.directory / "1"
        self.environment.update(STRICT, LAB_SERVE=PROGRAM, LAB_ROOTLESS="1" if rootless else "")

    def __exit__(self, *failure):
        """A sanitizer speaks only when the server ends."""
        try:
            assert self.stop() == 0, self.log()
        finally:
            super().__exit__(*failure)

    def log(self):
        return (self.home / "log").read_text()

    def stop(self, how=signal.SIGTERM):
        """Returns the server's exit status."""
        status = self.home / "status"
        if not status.exists():
            os.kill(listener_of(self.socket()), how)
        return int(eventually(lambda: status.exists() and status.read_text(), "the server to end"))

    def start(self):
        self._script("start", "1")

    def socket(self, node=1):
        """Node 0 is the Podman."""
        return super().socket(node) if node else self.home / "data" / "podman.sock"

    def api(self, method, path, body=None, node=1):
        return super().api(method, path, body, 0 if path.startswith("/volumes") else node)

    def docker(self, *arguments, node=1, **options):
        return super().docker(*arguments, node=0 if arguments[0] == "exec" else node, **options)
