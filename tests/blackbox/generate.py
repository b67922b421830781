"""
Random stacks. A generator draws what a stack means from one seed and how it is spelled from
another, so the same first seed gives the same stack in as many spellings as are wanted.
"""

import random

from harness.lab import REGISTRY


class Generator:
    def __init__(self, meaning_seed, spelling_seed):
        self.meaning = random.Random(meaning_seed)
        self.spelling = random.Random(spelling_seed)
        self.ports = iter(self.meaning.sample(range(10000, 20000), 200))

    def either(self, *spellings):
        return self.spelling.choice(spellings)

    def some(self, *items):
        return self.meaning.sample(items, self.meaning.randint(1, len(items)))

    def shuffled(self, items):
        items = list(items)
        self.spelling.shuffle(items)
        return items

    def block(self, members, always=()):
        """Some of `members`: name -> value, or (value, default). Defaults may be written out."""
        chosen = {}
        for name, member in members.items():
            value, default = member if isinstance(member, tuple) else (member, None)
            if name in always or self.meaning.random() < 0.5:
                chosen[name] = value
            elif default is not None and self.either(True, False):
                chosen[name] = default
        return dict(self.shuffled(chosen.items()))

    def duration(self):
        seconds = self.meaning.choice([1, 30, 90, 3600])
        return self.either(f"{seconds}s", f"{seconds * 1000}ms", f"{seconds // 60}m{seconds % 60}s")

    def size(self):
        mebibytes = self.meaning.choice([8, 512, 1536])
        return self.either(f"{mebibytes}M", f"{mebibytes}mb", f"{mebibytes * 1024}k",
                           f"{mebibytes / 1024}G", mebibytes << 20)

    def cpus(self):
        cpus = self.meaning.choice([0.07, 0.29, 1.5, 2])
        return self.either(cpus, str(cpus), f"{cpus:.3f}")

    def assignments(self, *names):
        pairs = self.shuffled((name, self.meaning.choice(["1", "a b", "x=y", "", "é"]))
                              for name in self.some(*names))
        return self.either(dict(pairs), [f"{name}={value}" for name, value in pairs])

    def port(self):
        published, protocol = next(self.ports), self.meaning.choice(["tcp", "udp"])
        long = {"target": 80, "published": self.either(published, str(published)),
                "protocol": protocol}
        if self.meaning.random() < 0.3:
            return {**long, "mode": "host"}
        return self.either(long, {**long, "mode": "ingress"}, f"{published}:80/{protocol}")

    def mount(self, source):
        kind, target = "bind" if "/" in source else "volume", f"/mnt/{source.strip('/')}"
        read_only = self.meaning.random() < 0.5
        return self.either(f"{source}:{target}:{'ro' if read_only else 'rw'}",
                           {"type": kind, "source": source, "target": target,
                            "read_only": read_only})

    def files(self, directory, *names):
        return self.shuffled(
            self.either(name, {"source": name, "target": directory + name},
                        {"source": name, "mode": 0o444, "uid": "0"}) for name in self.some(*names))

    def networks(self):
        names = self.shuffled(self.some("front", "back", "default"))
        if self.meaning.random() < 0.5:
            return {name: {"aliases": self.shuffled(["one", "two"])} for name in names}
        return self.either(names, dict.fromkeys(names))

    def rollout(self):
        return self.block({
            "parallelism": (self.meaning.choice([0, 2]), 1), "delay": (self.duration(), "0s"),
            "failure_action": ("continue", "pause"), "monitor": (self.duration(), "5s"),
            "max_failure_ratio": (self.meaning.choice([0.1, 0.3, 1]), 0),
            "order": ("start-first", "stop-first")})

    def deploy(self):
        mode = self.meaning.choice(["replicated"] * 3 + ["global", "replicated-job", "global-job"])
        equals = self.either("==", " == ")
        members = {
            "mode": mode,
            "labels": self.assignments("team", "tier"),
            "resources": self.block({
                "limits": self.block({"cpus": self.cpus(), "memory": self.size(), "pids": 50}),
                "reservations": self.block({"cpus": self.cpus(), "memory": self.size()})}),
            "restart_policy": self.block({
                "condition": (self.meaning.choice(["none", "on-failure"]), "any"),
                "delay": (self.duration(), "5s"), "max_attempts": (3, 0),
                "window": (self.duration(), "0s")}),
            "placement": self.block({
                "constraints": self.shuffled(self.some(f"node.role{equals}manager",
                                                       "node.labels.zone!=b")),
                "preferences": [{"spread": f"node.labels.{key}"} for key in self.some("a", "b")]}),
        }
        if mode.startswith("replicated"):
            members["replicas"] = (self.meaning.choice([0, 2]), 1)
        if not mode.endswith("job"):
            members.update(update_config=self.rollout(), rollback_config=self.rollout())
        return self.block(members, always=["mode"])

    def service(self):
        limit = self.meaning.choice([512, 1024])
        return self.block({
            "image": self.meaning.choice([f"{REGISTRY}/box:multi",
                                          f"{REGISTRY}/box{self.either('', ':latest')}"]),
            "deploy": self.deploy(),
            "command": self.either("run 'a b' c", ["run", "a b", "c"], 'run  "a b" c'),
            "environment": self.assignments("ALPHA", "BETA", "GAMMA"),
            "labels": self.assignments("a.b", "c"),
            "ports": self.shuffled([self.port() for _ in range(self.meaning.randint(1, 3))]),
            "volumes": self.shuffled([self.mount(source)
                                      for source in self.some("data", "logs", "/srv")]),
            "configs": self.files("/", "one", "two"),
            "secrets": self.files("/run/secrets/", "key", "token"),
            "networks": self.networks(),
            "cap_add": self.shuffled(self.either(name, f"CAP_{name}", name.lower())
                                     for name in self.some("NET_ADMIN", "SYS_TIME")),
            "extra_hosts": self.shuffled(f"{name}{self.either(':', '=')}10.0.0.1"
                                         for name in self.some("a", "b", "c")),
            "ulimits": {"nofile": self.either(limit, {"soft": limit, "hard": limit})},
            "group_add": self.shuffled(self.some("10", "20")),
            "dns": self.either("10.0.0.53", ["10.0.0.53"]),
            "healthcheck": self.block({"test": self.either("true", ["CMD-SHELL", "true"]),
                                       "interval": self.duration(), "retries": 2}),
            "logging": {"driver": "json-file", "options": {"max-file": self.either(3, "3")}},
            "stop_grace_period": (self.duration(), "10s"),
            "init": (self.either(True, "true"), False),
            "read_only": (True, False),
            "user": "nobody",
        }, always=["image", "deploy"])

    def network(self):
        return self.block({"internal": (True, False), "attachable": (True, False),
                           "labels": self.assignments("owner"), "driver": ("overlay", "overlay")})

    def stack(self):
        services = {f"app{i}": self.service() for i in range(self.meaning.randint(3, 6))}
        return dict(self.shuffled({
            "services": dict(self.shuffled(services.items())),
            "networks": {"front": self.network(), "back": self.network()},
            "volumes": {"data": self.either(None, {}), "logs": {"labels": self.assignments("a")}},
            "configs": {"one": {"content": str(self.meaning.random())}, "two": {"content": "2"}},
            "secrets": {"key": {"environment": "KEY"}, "token": {"environment": "KEY"}},
        }.items()))
