"""A stack with a little of everything, for tests that apply it and then make one change."""

from harness.lab import IMAGE


def fill(stack):
    stack.write("site.conf", "greeting=hello\n")
    stack.write("password", "marked-password-one\n")
    stack.write("token", "marked-token\n")
    quick = {"monitor": "1s", "parallelism": 0}
    stack.file = {
        "services": {
            "web": {
                "image": IMAGE,
                "environment": ["MODE=marked-value", "COLOUR=blue"],
                "networks": ["front", "back"],
                "configs": [{"source": "site", "target": "/etc/site.conf"}],
                "ports": ["8080:80", "8081:81"],
                "healthcheck": {"test": "wget -qO- http://127.0.0.1/", "interval": "3s"},
                "deploy": {
                    "replicas": 2,
                    "resources": {"limits": {"cpus": "0.5", "memory": "64M"}},
                    "update_config": {**quick, "order": "start-first",
                                      "failure_action": "rollback"},
                    "rollback_config": quick,
                },
            },
            "worker": {
                "image": IMAGE,
                "command": "sleep 9999",
                "networks": ["back"],
                "secrets": ["password", "token"],
                "extra_hosts": ["a:10.9.0.1", "b:10.9.0.2"],
                "cap_add": ["NET_ADMIN", "SYS_TIME"],
                "deploy": {"update_config": dict(quick)},
            },
            "db": {
                "image": IMAGE,
                "networks": ["back"],
                "secrets": ["password"],
                "volumes": ["data:/data", "logs:/logs"],
                "deploy": {"endpoint_mode": "dnsrr", "update_config": dict(quick),
                           "placement": {"constraints": ["node.role==manager"]}},
            },
            "migrate": {
                "image": IMAGE,
                "command": ["true"],
                "networks": ["back"],
                "deploy": {"mode": "replicated-job", "restart_policy": {"condition": "none"}},
            },
        },
        "networks": {"front": {}, "back": {}},
        "volumes": {"data": {}, "logs": {}},
        "configs": {"site": {"file": "site.conf"}},
        "secrets": {"password": {"file": "password"}, "token": {"file": "token"}},
    }


def fill_idle(stack):
    """The same with no tasks, for tests that look only at specs."""
    fill(stack)
    del stack.services["migrate"]
    for service in stack.services.values():
        service["deploy"]["replicas"] = 0


def add_service(stack, key="app", deploy=(), **keys):
    """A service on the node's own network, which starts faster than one on an overlay."""
    stack.file.setdefault("networks", {})["host"] = {"external": True, "name": "host"}
    stack.services[key] = {
        "image": IMAGE, "command": "sleep 9999", "networks": ["host"], **keys,
        "deploy": {"restart_policy": {"delay": "100ms"}, **dict(deploy)},
    }
    return stack.services[key]
