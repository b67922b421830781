"""A project in a repository behind git's own HTTP server, and the syncs that follow it."""

import base64
import contextlib
import itertools
import json
import os
import re
import subprocess
import urllib.parse

from harness.lab import eventually
from harness.monitor import Listener
from harness.project import Project
from harness.server import serving

GIT_ENVIRONMENT = {
    "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER")
       for part, value in (("NAME", "test"), ("EMAIL", "test@example.com"))}}
HOOK_SECRET = "a long secret of the hook"

_numbers = itertools.count()


def git(directory, *arguments):
    return subprocess.check_output(["git", "-C", directory, *map(str, arguments)], text=True,
                                   env=GIT_ENVIRONMENT).strip()


class GitServer:
    """Answers as `git http-backend` does, for the bare repositories in `root`."""

    def __init__(self, root):
        self.root, self.is_down, self.login = root, False, None
        root.mkdir()

    def create(self, name):
        git(self.root, "init", "-q", "--bare", "-b", "main", name)
        return self.root / name

    def __call__(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        if self.is_down:
            return 503, {}, b""
        if self.login and request.headers.get("Authorization") != (
                "Basic " + base64.b64encode(self.login.encode()).decode()):
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        url = urllib.parse.urlsplit(request.path)
        output = subprocess.run(["git", "http-backend"], input=body, capture_output=True, env={
            **GIT_ENVIRONMENT, "GIT_PROJECT_ROOT": self.root, "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": request.command, "PATH_INFO": url.path, "QUERY_STRING": url.query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", "")}).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200").split()[0]), headers, content


class Inbox:
    """Takes notifications."""

    def __init__(self):
        self.events, self.statuses = [], []

    def __call__(self, request):
        event = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        status = self.statuses.pop(0) if self.statuses else 200
        if status == 200:
            self.events.append(event)
        return status, {}, b""

    def take(self):
        """Those since the last call, as sorted pairs of the event and the stack."""
        taken, self.events = self.events, []
        return sorted((event["event"], event["stack"] or "") for event in taken)

    def await_events(self, *expected):
        eventually(lambda: len(self.events) >= len(expected), f"the events {expected}")
        assert self.take() == sorted(expected)


class Daemon(Listener):
    def __init__(self, process, log):
        self.process, self.log_file = process, log
        found = eventually(lambda: re.search(r"listening on (\S+)\n", self.log) or
                           process.poll() is not None, "sync to listen")
        assert process.returncode is None, self.log
        super().__init__(found[1])

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def passes(self):
        """The listener's answer may be two seconds old."""
        assert self.process.poll() is None, self.log
        return self.status("syncs")["syncs"][0].get("passes", 0)

    def await_passes(self):
        """Until at least one whole pass has started and ended."""
        for _ in range(2):
            before = self.passes
            eventually(lambda: self.passes > before + 1, "two more passes")

    def hook(self):
        assert self.request("/hook", "POST", b"{}", {"X-Gitlab-Token": HOOK_SECRET}).status < 300


class Synced(Project):
    """A context manager. Its directory is a clone, and push() publishes all that is in it."""

    def __init__(self, directory, lab=None):
        super().__init__(directory / "clone", lab)
        self.outside = directory
        self.directory.mkdir()
        self.environment["HOME"] = str(directory)
        self.data = directory / "data"
        self.server, self.inbox = GitServer(directory / "served"), Inbox()
        self.bare = self.server.create("deploy.git")
        self.git("init", "-q", "-b", "main")

    def __enter__(self):
        self.servers = contextlib.ExitStack()
        self.url = f"http://{self.servers.enter_context(serving(self.server))}/deploy.git"
        self.notify = f"http://{self.servers.enter_context(serving(self.inbox))}/secret-path"
        return self

    def __exit__(self, *_):
        self.servers.close()

    def git(self, *arguments):
        return git(self.directory, *arguments)

    def commit(self, *options):
        self.save()
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", f"change {next(_numbers)}", *options)
        return self.git("rev-parse", "HEAD")

    def push(self, *options):
        commit = self.commit(*options)
        self.git("push", "-q", "--force", "--tags", self.bare, "HEAD")
        return commit

    def sync_arguments(self, *arguments):
        return "sync", "--data", self.data, "--notify", self.notify, *arguments, self.url

    def once(self, *arguments, **options):
        """Gives the log."""
        return self.run(*self.sync_arguments("--once", *arguments), **options).stderr

    @contextlib.contextmanager
    def daemon(self, *arguments, interval="200ms", status=0):
        number = next(_numbers)
        log, secret = self.outside / f"sync{number}.log", self.outside / "hook-secret"
        secret.write_text(HOOK_SECRET + "\n")
        words = self.sync_arguments("--interval", interval, "--listen", "0", "--hook-secret-file",
                                    secret, *arguments)
        with log.open("w") as file, self.start(*words, stdout=file, stderr=file) as process:
            try:
                yield Daemon(process, log)
                process.terminate()
                assert process.wait(120) == status, log.read_text()
            finally:
                process.kill()
                print(log.read_text())

    def states(self):
        return {stack["stack"]: stack["sync"]["state"]
                for stack in self.report("status")["stacks"] if stack["sync"]}

    def versions(self):
        """Any write to a service, a config or a secret changes this."""
        return {item["Spec"]["Name"]: item["Version"]["Index"]
                for collection in ("services", "configs", "secrets")
                for item in self.lab.api("GET", f"/{collection}")}

    def user_of(self, stack):
        return self.container_spec(stack).get("User")

    def revisions(self, stack):
        return [name for name in self.versions() if re.fullmatch(rf"berth\.{stack}\.r\d+", name)]
