"""Running berth on a real terminal."""

import fcntl
import os
import pty
import select
import struct
import termios

from harness.lab import eventually


class Terminal:
    """A context manager. The terminal has 24 rows and 80 columns at first."""

    def __init__(self, berth, *arguments, prefix=(), **options):
        self.ours, self.theirs = pty.openpty()
        self.resize(24, 80)
        self.initial_mode = self.mode
        self.screen = b""
        self.process = berth.start(*arguments, prefix=[*prefix, "setsid", "--ctty"],
                                   stdin=self.theirs, stdout=self.theirs, stderr=self.theirs,
                                   **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)

    @property
    def mode(self):
        return termios.tcgetattr(self.theirs)

    def resize(self, rows, columns):
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.ours, keys.encode())

    def shows(self, text):
        while select.select([self.ours], [], [], 0)[0]:
            self.screen += os.read(self.ours, 65536)
        return text.encode() in self.screen

    def expect(self, text):
        eventually(lambda: self.shows(text), f"{text!r} on the terminal")
