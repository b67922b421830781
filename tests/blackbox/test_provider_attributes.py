"""Each attribute is created, changed, unset and imported, and the plan after each is empty."""

import base64

import pytest

from attributes import APART, BASES, NOWHERE, ROWS
from harness.tofu import Tofu, nested

SHARED = {
    "docker_config": {name: {"name": name, "data_raw": name} for name in ("one", "two")},
    "docker_secret": {name: {"name": name, "data_raw": name} for name in ("one", "two")},
    "docker_network": {name: {"name": name, "driver": "overlay"} for name in ("one", "two")},
}

# The engine does not show these, or they mean no more than their absence.
WITHOUT_EFFECT = {"check_duplicate"}
STAY_WHEN_UNSET = {"task_spec.force_update", "driver", "name"}


def instances(kinds):
    """One resource for each row: its type, its name and the row."""
    return [(kind, f"r{number}", row) for kind in kinds for number, row in enumerate(ROWS[kind])]


def body(kind, name, row, stage):
    """An attribute that its block cannot do without is unset by deleting the block."""
    base = {"name": name, **BASES[kind]}
    if stage == "unset":
        deletes_block = row.attribute in row.beside and row.beside is not NOWHERE
        return nested(base if deletes_block else {**base, **row.beside})
    return nested({**base, **row.beside, row.attribute: getattr(row, stage)[0]})


def configuration(kinds, stage):
    resources = {kind: dict(shared) for kind, shared in SHARED.items()}
    for kind, name, row in instances(kinds):
        resources.setdefault(kind, {})[name] = body(kind, name, row, stage)
    return {"resource": resources}


def stored(lab, kind, identity, path):
    value = lab.api("GET", f"/{kind.removeprefix('docker_')}s/{identity}")
    value = value.get("Spec", value)
    for key in path.split("."):
        value = (value[int(key)] if key.isdigit() else value.get(key)) if value else None
    return value


def check_engine(tofu, lab, kinds, stage):
    state = tofu.state()
    for kind, name, row in instances(kinds):
        identity = state[f"{kind}.{name}"]["id"]
        if kind == "docker_secret" and row.stored == "Data":
            data = "eA==" if stage == "unset" else getattr(row, stage)[1]
            assert lab.secret_holds(identity, base64.b64decode(data))
        elif row.stored and stage != "unset":
            assert stored(lab, kind, identity, row.stored) == getattr(row, stage)[1], row
        elif row.stored and row.first != row.second and row.attribute not in STAY_WHEN_UNSET:
            assert stored(lab, kind, identity, row.stored) != row.second[1], row


def check_import(tofu, lab, kinds, stage):
    """Stored credentials cannot be read, so a service that has some is written once more."""
    imports = [{"to": address, "id": values["id"]} for address, values in tofu.state().items()]
    other = Tofu(tofu.directory / stage, lab.host())
    changes = other.configure({**configuration(kinds, stage), "import": imports}).changes()
    assert len(changes) == len(imports)
    assert {address for address, action in changes.items() if action != "import"} == {
        f"{kind}.{name}" for kind, name, row in instances(kinds)
        if row.attribute.startswith("auth.") and stage != "unset"}, other.plan().stdout


@pytest.mark.parametrize("kinds", [["docker_service"],
                                   ["docker_network", "docker_config", "docker_secret"]])
def test_each_attribute_settles(tofu, lab, kinds):
    for stage in ("first", "second", "unset"):
        result = tofu.configure(configuration(kinds, stage)).apply()
        if stage == "second":
            for kind, name, row in instances(kinds):
                changes = row.first != row.second and row.attribute not in WITHOUT_EFFECT
                assert (f"# {kind}.{name} " in result.stdout) == changes, row
        check_engine(tofu, lab, kinds, stage)
        tofu.assert_settled()
        if stage != "first":
            check_import(tofu, lab, kinds, stage)


def test_the_rows_cover_the_schema(offline_tofu):
    ours = offline_tofu.schemas()
    for kind, rows in ROWS.items():
        settable = {(kind, name) for name, attribute in ours[kind].items()
                    if attribute.get("optional") or attribute.get("required")}
        assert settable - APART == {(kind, row.attribute) for row in rows}
        assert all(attribute["description"] for name, attribute in ours[kind].items()
                   if not name.endswith("."))
