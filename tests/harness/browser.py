"""Chromium with no window, driven over its DevTools pipe. It can reach nothing but loopback."""

import base64
import itertools
import json
import os
import select
import socket
import subprocess
import tempfile

from harness.lab import eventually

FLAGS = ["--headless", "--remote-debugging-pipe", "--no-sandbox", "--no-zygote", "--disable-gpu",
         "--disable-dev-shm-usage", "--hide-scrollbars", "--no-first-run", "--no-proxy-server",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    """A context manager, with one tab."""

    def __enter__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.pipe, theirs = socket.socketpair()
        # Chromium reads from descriptor 3, and writes to 4.
        with theirs:
            self.process = subprocess.Popen(
                ["sh", "-c", 'exec chromium "$@" 3<&0 4<&0 </dev/null >/dev/null 2>&1', "sh",
                 *FLAGS, f"--user-data-dir={self.home.name}", "about:blank"], stdin=theirs,
                env={"PATH": os.environ["PATH"], "HOME": self.home.name})
        self.numbers, self.unread, self.events, self.session = itertools.count(1), b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Log", "Runtime", "Network":
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *_):
        self.pipe.close()  # which ends it
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
            self.home.cleanup()

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.pipe], [], [], 180)[0], "Chromium does not answer"
            more = self.pipe.recv(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        number = next(self.numbers)
        request = {"id": number, "method": method, "params": params, **self.session}
        self.pipe.sendall(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != number:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def seen(self, method):
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def emulate(self, width=1120, scheme="light", scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800,
                  deviceScaleFactor=scale, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, url):
        self.call("Page.navigate", url="about:blank")
        self.events.clear()
        self.emulate()
        self.call("Page.navigate", url=url)

    def text(self, selector):
        """What a reader sees of the first such element, on one line."""
        found = f"document.querySelector({json.dumps(selector)})"
        return " ".join(self.evaluate(f"{found}?.innerText ?? ''").split())

    def await_text(self, selector, text):
        eventually(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def screenshot(self, height=None):
        """A PNG of the whole page, or of its top."""
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {**size, "height": height or size["height"], "scale": 1}
        shot = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        return base64.b64decode(shot["data"])
