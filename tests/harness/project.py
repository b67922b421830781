"""A project that a test describes."""

import json

from harness.berth import Berth
from harness.lab import IMAGE, STACK_LABEL

HOST_NETWORK = {"host": {"external": True, "name": "host"}}


def service(replicas=0, deploy=(), **keys):
    """On the node's own network, unless `keys` say otherwise. It starts and stops fast."""
    return {"image": IMAGE, "command": "sleep 9999", "stop_signal": "SIGKILL",
            "networks": ["host"], **keys,
            "deploy": {"replicas": replicas, "restart_policy": {"delay": "100ms"},
                       "update_config": {"monitor": "100ms"}, **dict(deploy)}}


class Project(Berth):
    """`file` and `stacks` are saved, as berth.yml and KEY.yml, before each command."""

    def __init__(self, directory, lab=None):
        super().__init__(directory, lab and lab.host())
        self.lab = lab
        self.file = {"name": "acme", "stacks": {}}
        self.stacks = {}

    def add(self, key, app=None, after=(), **sections):
        """A stack whose one service is `app`, which is returned."""
        app = app or service()
        self.file["stacks"][key] = {"files": f"{key}.yml", "after": list(after)}
        self.stacks[key] = {"version": "3.9", "services": {"app": app}, **sections,
                            "networks": {**HOST_NETWORK, **sections.get("networks", {})}}
        return app

    def add_sharing(self, *users):
        """db makes a network and a secret, which the `users` have as external. They come first."""
        for key in users:
            self.add(key, service(networks=["db_data"], secrets=["db_password"]),
                     networks={"db_data": {"external": True}},
                     secrets={"db_password": {"external": True}})
        self.add("db", service(networks=["data"], secrets=["password"]), networks={"data": {}},
                 secrets={"password": {"file": "password"}})
        self.write("password", "one")

    def app(self, key):
        return self.stacks[key]["services"]["app"]

    def save(self):
        self.write("berth.yml", self.file)
        for key, stack in self.stacks.items():
            self.write(f"{key}.yml", stack)

    def start(self, *arguments, **options):
        self.save()
        return super().start(*arguments, **options)

    def report(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def changes(self, *arguments, **options):
        """The plan as {"service db_app": "create"}."""
        return {f"{change['kind']} {change['name']}": change["action"]
                for change in self.report("plan", *arguments, **options)["changes"]}

    def apply(self, *arguments, **options):
        return self.run("apply", "--yes", *arguments, **options)

    def results(self, verb, *arguments, **options):
        """How each stack ended."""
        return {stack["name"]: stack.get("result")
                for stack in self.report(verb, "--yes", *arguments, **options)["stacks"]}

    def container_spec(self, stack):
        return self.lab.spec(f"{stack}_app")["TaskTemplate"]["ContainerSpec"]

    def secret_of(self, stack):
        [use] = self.container_spec(stack)["Secrets"]
        return use["SecretName"]

    def names(self, collection):
        """Of all objects that belong to a stack."""
        specs = (item.get("Spec", item) for item in self.lab.api("GET", f"/{collection}"))
        return sorted(spec["Name"] for spec in specs if STACK_LABEL in (spec.get("Labels") or {}))

    def everything(self):
        return [name for collection in ("services", "networks", "secrets", "configs")
                for name in self.names(collection)]
