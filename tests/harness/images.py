"""Images of a test's own in the lab's registry. All of this runs inside `lab.entered()`."""

import contextlib
import hashlib
import http.client
import json

from harness.lab import REGISTRY

INDEX = "application/vnd.oci.image.index.v1+json"


def ask_registry(method, path, body=None, headers=None):
    """Returns the status, the headers and the body."""
    with contextlib.closing(http.client.HTTPConnection(REGISTRY, timeout=120)) as connection:
        connection.request(method, path, body, {"Accept": INDEX, **(headers or {})})
        reply = connection.getresponse()
        return reply.status, dict(reply.getheaders()), reply.read()


def push_copy(tag, source="multi"):
    """Tags an index like that of `source`, but with a digest of its own, which it returns."""
    index = json.loads(ask_registry("GET", f"/v2/box/manifests/{source}")[2])
    text = json.dumps({**index, "annotations": {"copy": tag}}).encode()
    status, _, _ = ask_registry("PUT", f"/v2/box/manifests/{tag}", text, {"Content-Type": INDEX})
    assert status == 201
    return "sha256:" + hashlib.sha256(text).hexdigest()
