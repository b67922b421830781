"""Specs for the Engine API, drawn from a seed. About one in three has a fault."""

import base64
import copy
import random

SECOND = 10 ** 9
MIB = 2 ** 20
DIGEST = "sha256:" + "ab" * 32
C = "TaskTemplate.ContainerSpec."
T = "TaskTemplate."

GOOD_TEMPLATES = [
    "plain", "{{.Task.Slot}}", "{{ .Service.Name }}-{{.Node.Hostname}}", "a {{- .Task.ID -}} b",
    "{{.Node.Platform.Architecture}}", '{{index .Service.Labels "a.b"}}', "{{/* note */}}", "}} {",
    '{{if eq .Task.Slot "1"}}first{{else if .Node.ID}}other{{else}}none{{end}}', '{{"{{"}}',
    '{{with $n := .Node}}{{$n.ID}}{{.Hostname | printf "%s!"}}{{end}}', "{{len .Task.Name}}",
    "{{range $k, $v := .Service.Labels}}{{$k}}={{$v}}{{end}}", '{{join "-" .Node.ID (print 1 2)}}',
    "{{if false}}{{.Nothing}}{{end}}", "{{slice .Service.Name 0 3}}",
    '{{printf "%03s" $.Task.Slot}}',
    '{{or (index .Service.Labels "x") `none`}}', '{{define "x"}}y{{end}}{{template "x"}}',
]
BAD_TEMPLATES = [
    "{{.Task.Slott}}", "{{.Task.Slot", "{{}}", "{{ slot }}", "{{.Service.Labels.a}}", "{{end}}",
    "{{if .Task.Slot}}x", "{{eq .Task.Slot 1}}", "{{$x}}", "{{.Task.Slot.More}}", '{{"open}}',
    "{{if false}}{{nothing}}{{end}}", "{{len 1}}", "{{.Task.Slot 1}}", "{{not}}", "{{(.Task}}",
    "{{range .Task.Slot}}{{end}}", '{{join "-" 1}}', "{{.Task.Slot}", '{{env "A"}}', "{{else}}",
]

ROLLOUT = {
    "": ([{}], []),
    ".Parallelism": ([0, 1, 3], [-1, "2"]),
    ".Delay": ([0, SECOND], [-1]),
    ".Monitor": ([0, SECOND], [-SECOND]),
    ".MaxFailureRatio": ([0, 0.1, 0.25, 1 / 3, 1], [-0.5, 1.5]),
    ".FailureAction": (["", "pause", "continue", "rollback"], ["Pause", "stop"]),
    ".Order": (["", "stop-first", "start-first"], ["first"]),
}
RESOURCES = {
    "": ([{}], []),
    ".NanoCPUs": ([0, 10 ** 6, SECOND], [999999, -1, 0.5]),
    ".MemoryBytes": ([0, 4 * MIB, 64 * MIB], [512, 4 * MIB - 1, -1]),
}
HEALTH_TIME = ([0, 10 ** 6, SECOND], [999999, -1])


def under(prefix, table):
    return {prefix + path: values for path, values in table.items()}


# For each path, values that are fine and values that are suspect. The engine has the last word.
FIELDS = {
    "Labels": ([{}, {"a": "1"}, {"a": "2", "b": ""}], [{"a": 1}, []]),
    "Unknown": ([1], []),
    C + "Image": (["a", "a/b:1", "h.example:5/a_b__c", f"a@{DIGEST}", f"a:1@{DIGEST}", "A.b/c"],
                  ["", "A", "a:", "a b", "a@sha256:1", "ab" * 32, "a//b", "a:-1", "-a", 7]),
    C + "Labels": ([{}, {"a": "{{"}], []),
    C + "Args": ([[], ["a", ""], ["{{"]], ["a", [1]]),
    C + "Command": ([[], ["sh"]], []),
    C + "Env": ([["A"], ["A=1", "A=2"], ["{{=1"], *([f"A={text}"] for text in GOOD_TEMPLATES)],
                [[f"A={text}"] for text in BAD_TEMPLATES]),
    C + "Hostname": (GOOD_TEMPLATES, BAD_TEMPLATES),
    C + "User": (["", "1:2"], [1]),
    C + "Init": ([True, False, None], ["yes"]),
    C + "TTY": ([True, False], []),
    C + "ReadOnly": ([True, False], []),
    C + "StopGracePeriod": ([0, SECOND, -1], ["1s"]),
    C + "Isolation": (["", "default", "process", "HyperV", "other"], []),
    C + "DNSConfig": ([{}, {"Search": ["b", "a"], "Options": []}, {"Nameservers": ["10.0.0.1"]}],
                      []),
    C + "Hosts": ([[], ["10.0.0.1 a"]], []),
    C + "Sysctls": ([{}, {"a.b": "1"}], []),
    C + "CapabilityAdd": ([[], ["NET_ADMIN", "nonsense"]], []),
    C + "Ulimits": ([[], [{"Name": "nofile", "Soft": 1}]], []),
    C + "OomScoreAdj": ([0, 100], []),
    C + "Healthcheck": ([{}, {"Test": ["NONE"]}], []),
    **{C + "Healthcheck." + name: HEALTH_TIME
       for name in ("Interval", "Timeout", "StartPeriod", "StartInterval")},
    C + "Healthcheck.Retries": ([0, 3], [-1]),
    C + "Privileges": ([{}, {"SELinuxContext": {"User": "u"}}, {"NoNewPrivileges": True},
                        {"Seccomp": {"Mode": "unconfined"}, "AppArmor": {}}], []),
    C + "Privileges.CredentialSpec": ([{"File": "f"}, {"Registry": "r"}],
                                      [{}, {"File": "f", "Registry": "r"}, {"Config": "none"}]),
    **under(T + "Resources.Limits", RESOURCES),
    **under(T + "Resources.Reservations", RESOURCES),
    T + "Resources.Limits.Pids": ([0, 10, -1], []),
    T + "Resources.Reservations.GenericResources": (
        [[], [{"DiscreteResourceSpec": {"Kind": "gpu", "Value": 1}}]], []),
    T + "RestartPolicy": ([{}], []),
    T + "RestartPolicy.Condition": (["", "none", "on-failure", "any"], ["always", "ANY"]),
    T + "RestartPolicy.Delay": ([0, SECOND], [-1]),
    T + "RestartPolicy.Window": ([0, SECOND], [-1]),
    T + "RestartPolicy.MaxAttempts": ([0, 3], [-1]),
    T + "Placement.Constraints": (
        [[], ["node.role == manager"], ["node.labels.a!=b", "no.such==key"],
         ["node.ip==10.0.0.0/8"]],
        [["node.role"], ["node.role=manager"], ["==a"], ["node.id=="], ['node.id=="a"'], ["1a==b"],
         ["node.id==a==b"], ["a==b"], ["node.id!=a,b"]]),
    T + "Placement.Preferences": ([[], [{}], [{"Spread": {"SpreadDescriptor": "node.labels.a"}}],
                                   [{"Spread": {}}]], []),
    T + "Placement.Platforms": (
        [[], [{}], [{"OS": "linux", "Architecture": "arm", "Variant": "v7"}]], []),
    T + "Placement.MaxReplicas": ([0, 2], [-1]),
    T + "LogDriver": ([{}, {"Name": "none", "Options": {}}, {"Options": {"a": "b"}}], []),
    T + "ForceUpdate": ([0, 2], [-1]),
    T + "Runtime": (["", "container"], ["plugin", "attachment", "Container", "vm", "other"]),
    **under("UpdateConfig", ROLLOUT),
    **under("RollbackConfig", ROLLOUT),
    "EndpointSpec": ([{}], []),
    "EndpointSpec.Mode": (["", "vip", "dnsrr"], ["VIP", "rr"]),
}

MODES = ([{}, {"Replicated": {}}, {"Replicated": {"Replicas": 0}}, {"Replicated": {"Replicas": 2}},
          {"Global": {}}, {"GlobalJob": {}}, {"ReplicatedJob": {}},
          {"ReplicatedJob": {"MaxConcurrent": 2}}, {"ReplicatedJob": {"TotalCompletions": 3}}],
         [{"Global": {}, "Replicated": {}}, {"Replicated": {"Replicas": -1}},
          {"ReplicatedJob": {"MaxConcurrent": -1}}])

MOUNT_OPTIONS = (
    [{}, {"ReadOnly": True, "Consistency": "cached"}, {"BindOptions": {}}, {"VolumeOptions": {}},
     {"BindOptions": {"Propagation": "RShared"}}, {"BindOptions": {"NonRecursive": True}},
     {"VolumeOptions": {"NoCopy": True, "Subpath": "a", "DriverConfig": {}}},
     {"VolumeOptions": {"Labels": {"a": "{{.Task.Slot}}"}, "DriverConfig": {"Name": "nfs"}}},
     {"TmpfsOptions": {"SizeBytes": 1, "Mode": 0o700}}, {"Source": "v{{.Task.Slot}}"},
     {"TmpfsOptions": {"Options": [["exec"], ["uid", "1"]]}}, {"TmpfsOptions": {"Options": []}},
     {"BindOptions": {"CreateMountpoint": True}}, {"ImageOptions": {"Subpath": "a"}}],
    [{"BindOptions": {"Propagation": "up"}}, {"Source": "{{.No}}"}, {"Type": "disk"},
     {"Type": "cluster"}, {"Type": "image"}, {"TmpfsOptions": {"Options": ["exec"]}},
     {"VolumeOptions": {"DriverConfig": {"Options": {"a": "{{"}}}}])

POOLS = ([[]], [[{"Subnet": "10.200.0.0"}], [{"Subnet": "10.200.0.0/33"}],
                [{"Gateway": "10.0.0.1"}],
                [{"Subnet": "10.200.0.0/24", "Gateway": "10.201.0.1"}],
                [{"Subnet": "10.200.0.0/24", "IPRange": "10.201.0.0/25"}]])


def put(spec, path, value):
    *parents, last = path.split(".")
    for parent in parents:
        if not isinstance(spec.get(parent), dict):
            spec[parent] = {}
        spec = spec[parent]
    spec[last] = copy.deepcopy(value)


class Specs(random.Random):
    """`known` has the IDs of the objects that exist, by collection and name."""

    def pick(self, fine, suspect, risk=0.08):
        return copy.deepcopy(self.choice(suspect if suspect and self.random() < risk else fine))

    def name(self, collection):
        letter = collection[0]
        numbered = [f"{letter}{number}" for number in range(12)]
        return self.pick([*numbered, f"{letter}-_1", letter * 63],
                         [f"{letter.upper()}1", "a.b", "-a", "a_", "é", letter * 64, letter * 65])

    def data(self):
        size = self.pick([1, 2, 3], [0, 500 * 1024 - 1, 500 * 1024, 1000 * 1024 - 1, 1000 * 1024])
        return self.pick([base64.b64encode(b"x" * size).decode()], ["not base64"], 0.03)

    def file(self, collection):
        return {"Name": self.name(collection), "Data": self.data(),
                **self.pick([{}, {"Labels": {"a": "1"}}, {"Templating": {"Name": "golang"}}],
                            [{"Driver": {}}, {"Labels": 1}])}

    def network(self):
        return {"Name": self.pick([self.name("networks")], ["host", "bridge", "ingress"]),
                "Driver": "overlay", "IPAM": {"Config": self.pick(*POOLS, 0.2)},
                **self.pick([{}, {"Attachable": True}, {"Internal": True}, {"Labels": {"a": "1"}}],
                            [{"Ingress": True}, {"Ingress": True, "Attachable": True},
                             {"Labels": {"com.docker.swarm.predefined": "true"}}])}

    def some(self, make):
        return [make() for _ in range(self.randint(1, 2))]

    def mount(self):
        return {"Type": self.choice(["", "bind", "volume", "TMPFS"]), "Source": "a",
                "Target": self.choice(["/a", "/b", "/c", "/d", "/1", "/{{.Task.Slot}}"]),
                **self.pick(*MOUNT_OPTIONS)}

    def port(self):
        return {"TargetPort": self.randint(80, 90),
                "PublishedPort": self.pick([0, *range(8000, 8005)], [-1, 2 ** 32]),
                "Protocol": self.choice(["", "tcp", "UDP", "other"]),
                "PublishMode": self.choice(["", "ingress", "host", "Host", "other"])}

    def use(self, kind, known):
        name, id = self.pick(list(known.items()) or [("none", "none")],
                             [("none", "none"), ("", "")])
        file = {"Name": self.choice("abcd")}
        target = self.pick([{"File": file}, {"File": {**file, "UID": "1", "Mode": 0o400}}],
                           [{}, {"File": {}}, {"Runtime": {}}, {"File": file, "Runtime": {}}])
        return {kind + "ID": id, kind + "Name": self.pick([name], ["other"]), **target}

    def attachments(self, known, ingress="ingress"):
        """One at most: an engine's allocator trips over the same network twice."""
        own = [*known.keys(), *known.values(), "host"]
        return [{"Target": self.pick(own, [ingress, "absent", "none", "docker_gwbridge"], 0.2),
                 **self.choice([{}, {"Aliases": ["b", "a"]}, {"DriverOpts": {}}])}]

    def credentials(self, spec, known):
        for name, id in list(known.items())[:1]:
            put(spec, C + "Privileges.CredentialSpec", {"Config": id})
            put(spec, C + "Configs", [{"ConfigID": id, "ConfigName": name, "Runtime": {}}])

    def change(self, spec, known):
        """Sets a few fields of a service's spec."""
        for path in self.sample(list(FIELDS), self.randint(0, 5)):
            put(spec, path, self.pick(*FIELDS[path]))
        secrets, configs = known["secrets"], known["configs"]
        lists = [(0.2, C + "Env", lambda: self.pick(*FIELDS[C + "Env"], 0.3)),
                 (0.2, C + "Mounts", lambda: self.some(self.mount)),
                 (0.25, "EndpointSpec.Ports", lambda: self.some(self.port)),
                 (0.15, C + "Secrets", lambda: self.some(lambda: self.use("Secret", secrets))),
                 (0.15, C + "Configs", lambda: self.some(lambda: self.use("Config", configs))),
                 (0.12, T + "Networks", lambda: self.attachments(known["networks"])),
                 # An engine takes the ingress network here, and then never stops allocating.
                 (0.04, "Networks", lambda: self.attachments(known["networks"], ingress="absent"))]
        for chance, path, make in lists:
            if self.random() < chance:
                put(spec, path, make())
        if self.random() < 0.02:
            self.credentials(spec, configs)
        return spec

    def service(self, known):
        return self.change({"Name": self.name("services"), "Mode": self.pick(*MODES),
                            "TaskTemplate": {"ContainerSpec": {"Image": "a"}}}, known)
