"""Pipeline files and kubeconfigs, with no cluster: the manifests, and what is said of bad input."""

import json
import re

import pytest
import yaml

from harness.dry_run import HEAD, STEP, dry_run, only_pod, pods, variables
from harness.kube import git, pipeline, step


def test_every_pod_selects_its_platform_in_any_spelling(berth):
    cases = [({}, "linux/amd64"), ({"os": "linux"}, "linux/amd64"),
             ({"arch": "x86_64"}, "linux/amd64"), ({"arch": "AArch64"}, "linux/arm64"),
             ({"arch": "arm64", "variant": "v8"}, "linux/arm64"), ({"arch": "arm"}, "linux/arm"),
             ({"arch": "arm", "variant": 6}, "linux/arm"), ({"arch": "i686"}, "linux/386"),
             ({"arch": 386}, "linux/386"), ({"os": "windows", "version": 1809}, "windows/amd64")]
    found = pods(dry_run(berth, pipeline("none"), *(
        pipeline(str(number), platform=platform) for number, (platform, _) in enumerate(cases))))
    assert [pod["nodeSelector"] for pod in found.values()] == [
        dict(zip(("kubernetes.io/os", "kubernetes.io/arch"), expected.split("/")))
        for expected in ["linux/amd64", *(expected for _, expected in cases)]]


def test_a_pod_tolerates_the_taints_of_its_own_platform_only(berth):
    found = pods(dry_run(berth, pipeline("arm", platform={"arch": "aarch64"}),
                         pipeline("windows", platform={"os": "windows"})))
    assert [["{key} {operator} {value} {effect}".format(**each) for each in pod["tolerations"]]
            for pod in found.values()] == [
        ["kubernetes.io/arch Equal arm64 NoSchedule"],
        ["kubernetes.io/arch Equal amd64 NoSchedule",
         "node.kubernetes.io/os Equal windows NoSchedule"]]


def test_the_machine_that_berth_runs_on_has_no_say(berth):
    usual = dry_run(berth, pipeline("a")).stdout
    assert dry_run(berth, pipeline("a"), prefix=["setarch", "linux32"]).stdout == usual


def test_node_labels_merge_with_the_platform(berth):
    pod = only_pod(berth, pipeline("a", node={"disk": "ssd", "beta.kubernetes.io/arch": "x86_64"},
                                   node_selector={"example.com/zone": 1, "disk": "ssd"}))
    assert pod["nodeSelector"] == {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
                                   "disk": "ssd", "example.com/zone": "1"}


SUBSTITUTIONS = [
    ("${DRONE_BRANCH}", "feature/Añb/c"), ("${DRONE_BRANCH^}", "Feature/Añb/c"),
    ("${DRONE_BRANCH^^}", "FEATURE/AÑB/C"), ("${DRONE_BRANCH,,}", "feature/añb/c"),
    ("${UPPER,}", "aBC"), ("${DRONE_BRANCH:8}", "Añb/c"), ("${DRONE_BRANCH:8:2}", "Añ"),
    ("${DRONE_BRANCH: -3}", "b/c"), ("${DRONE_BRANCH:99}", ""), ("${#DRONE_BRANCH}", "13"),
    ("${DRONE_BRANCH#*/}", "Añb/c"), ("${DRONE_BRANCH##*/}", "c"),
    ("${DRONE_BRANCH%/*}", "feature/Añb"), ("${DRONE_BRANCH%%/*}", "feature"),
    (r"${DRONE_BRANCH/\//-}", "feature-Añb/c"), (r"${DRONE_BRANCH//\//-}", "feature-Añb-c"),
    ("${DRONE_BRANCH/#feature/fix}", "fix/Añb/c"), ("${DRONE_BRANCH/%c/d}", "feature/Añb/d"),
    ("${UPPER/B/}", "AC"), ("${DRONE_TAG=latest}", "latest"), ("${UPPER:=x}", "ABC"),
    ("${DRONE_TAG:-v-${UPPER,,}}", "v-abc"), ("${DRONE_TAG}", ""),
    ("$HOME $${HOME} $", "$HOME ${HOME} $"),
    ("${DRONE_STAGE_NAME}-${DRONE_STAGE_ARCH}", "default-amd64"),
    ("${YAML}", '"\n  privileged: true'),
]


def test_substitution_follows_drone_and_stays_inside_its_value(berth):
    lines = "".join(f'    V{number}: "{written}"\n'
                    for number, (written, _) in enumerate(SUBSTITUTIONS))
    pod = only_pod(berth, STEP + "  environment:\n" + lines + "  settings: {tags: [a, ${UPPER,,}]}",
                   "--branch", "feature/Añb/c", "--var", "UPPER=ABC",
                   "--var", 'YAML="\n  privileged: true')
    found = variables(pod["containers"][0])
    assert [(written, found[f"V{number}"])
            for number, (written, _) in enumerate(SUBSTITUTIONS)] == SUBSTITUTIONS
    assert found["PLUGIN_TAGS"] == "a,abc"


def test_settings_reach_a_plugin_as_drone_writes_them(berth):
    found = variables(only_pod(berth, STEP + """  settings:
    version: 1.10
    purge: yes
    word: "yes"
    unset:
    tags: [a, 1]
    files: [{from: a, mode: 7}]
    args: {b: [true], a: x}
    token: {from_secret: api.key}
""")["containers"][0])
    assert {name[7:]: value for name, value in found.items() if name.startswith("PLUGIN_")} == {
        "VERSION": "1.10", "PURGE": "true", "WORD": "yes", "TAGS": "a,1",
        "FILES": '[{"from":"a","mode":7}]', "ARGS": '{"a":"x","b":[true]}',
        "TOKEN": {"secretKeyRef": {"name": "berth-default-1-dryrun", "key": "api.key"}}}


@pytest.mark.parametrize("flags, expected", [
    (["--branch", "main"], "any push main not-tags"),
    (["--branch", "release/1"], "any push star deep not-tags"),
    (["--branch", "release/1/fix"], "any push deep not-tags"),
    (["--branch", "release/old"], "any push deep not-tags"),
    (["--tag", "v1"], "any tag"),
    (["--ref", "refs/pull/1/head", "--branch", "dev"], "any main not-tags"),
    (["--target", "production", "--repo", "shop/web"], "any not-tags promote"),
    (["--event", "cron", "--var", "DRONE_CRON=nightly"], "any not-tags cron"),
])
def test_conditions_choose_pipelines_and_steps(berth, flags, expected):
    conditions = {
        "any": {}, "push": {"event": "push"}, "main": {"branch": ["{main,de?}"]},
        "star": {"branch": {"include": "release/*", "exclude": ["*/old"]}},
        "deep": {"branch": "release/**"}, "tag": {"ref": "refs/tags/v[0-9]*", "event": ["tag"]},
        "not-tags": {"ref": {"exclude": "**/tags/*"}},
        "promote": {"event": "promote", "target": "production", "repo": "shop/*"},
        "cron": {"cron": "nightly"}}
    result = dry_run(
        berth, pipeline("steps", *(step(name, when=when) for name, when in conditions.items())),
        *(pipeline(name, trigger=trigger) for name, trigger in conditions.items()), flags=flags)
    found = pods(result)
    steps = [variables(each)["DRONE_STEP_NAME"] for each in found.pop("steps")["containers"]]
    assert steps == list(found) == expected.split()
    assert re.findall(r"^steps: leaves out the step (\S+): when\.", result.stderr, re.M) == [
        name for name in conditions if name not in steps]
    assert "warning" not in result.stderr


@pytest.mark.parametrize("origin, url", [
    ("https://user:w0rd@git.example.com/shop/web.git", "https://git.example.com/shop/web.git"),
    ("git@git.example.com:shop/web.git", "https://git.example.com/shop/web.git"),
    ("ssh://git@git.example.com:2222/shop/web", "https://git.example.com/shop/web"),
])
def test_the_build_is_described_by_the_checkout(berth, origin, url):
    git(berth.directory, "init", "-b", "trunk")
    git(berth.directory, "remote", "add", "origin", origin)
    git(berth.directory, "commit", "--allow-empty", "-m", "First\n\nof all")
    git(berth.directory, "tag", "-m", "Release", "v1.2.3-rc.1+b5")
    first = git(berth.directory, "rev-parse", "HEAD")
    git(berth.directory, "commit", "--allow-empty", "-m", "Second")
    second = git(berth.directory, "rev-parse", "HEAD")

    result = dry_run(berth, STEP)
    assert "w0rd" not in result.stdout + result.stderr
    assert variables(pods(result)["default"]["containers"][0]).items() >= {
        "DRONE_REMOTE_URL": url, "DRONE_REPO": "shop/web", "DRONE_REPO_NAME": "web",
        "DRONE_BRANCH": "trunk", "DRONE_COMMIT_REF": "refs/heads/trunk",
        "DRONE_COMMIT": second, "DRONE_BUILD_EVENT": "push",
        "DRONE_COMMIT_BEFORE": first, "DRONE_COMMIT_AUTHOR_EMAIL": "user@example.com",
        "DRONE_COMMIT_LINK": "https://git.example.com/shop/web/commit/" + second}.items()
    assert variables(only_pod(berth, STEP, "--tag", "v1.2.3-rc.1+b5")["containers"][0]).items() >= {
        "DRONE_COMMIT_SHA": first, "DRONE_COMMIT_MESSAGE": "First\n\nof all", "DRONE_BRANCH": "",
        "DRONE_BUILD_EVENT": "tag", "DRONE_SEMVER": "1.2.3-rc.1+b5", "DRONE_SEMVER_SHORT": "1.2.3",
        "DRONE_SEMVER_PRERELEASE": "rc.1"}.items()


def test_the_keys_of_a_step_reach_its_container(berth):
    pod = only_pod(berth, pipeline(
        "a", step("one", entrypoint=["/bin/x"], command=["$(A)"], pull="if-not-exists",
                  user="1000:50", resources={"limits": {"cpu": 500, "memory": "1Gi"}}),
        step("two", image="plugins/docker", pull="always", resources={"requests": {"cpu": 1.5}}),
        resources={"requests": {"memory": "4GiB"}}, workspace={"base": "/go", "path": "src/app"},
        tolerations=[{"key": "k", "effect": "NoExecute", "toleration_seconds": 5}]), "--trusted")
    one, two = pod["containers"]
    assert one.items() >= {
        "command": ["/bin/x"], "args": ["$$(A)"], "imagePullPolicy": "IfNotPresent",
        "securityContext": {"runAsUser": 1000, "runAsGroup": 50}, "workingDir": "/go/src/app",
        "resources": {"limits": {"cpu": "500m", "memory": str(2**30)},
                      "requests": {"cpu": "0m", "memory": str(2**30)}}}.items()
    assert one["volumeMounts"][0] == {"name": "workspace", "mountPath": "/go"}
    assert two.items() >= {
        "imagePullPolicy": "Always", "securityContext": {"privileged": True},
        "resources": {"requests": {"cpu": "1500m", "memory": str(2**31)}}}.items()
    assert pod["tolerations"][0] == {"key": "k", "effect": "NoExecute", "tolerationSeconds": 5}
    assert pod["automountServiceAccountToken"] is False


def test_a_host_volume_has_the_type_that_its_name_implies(berth):
    types = {"/var/run/docker.sock": "Socket", "/usr/bin/docker": "File", "/tmp/cache": None,
             "/root/.docker/config.json": "File", "/etc/app.conf/": None, "/usr/bin": None}
    pod = only_pod(berth, pipeline("a", volumes=[{"name": path, "host": {"path": path}}
                                                 for path in types]), "--trusted")
    assert {volume["hostPath"]["path"]: volume["hostPath"].get("type")
            for volume in pod["volumes"] if "hostPath" in volume} == types


MAC = "kind: pipeline\ntype: exec\nname: mac\nsteps: [{odd: 1}]\n"
FOR_TAGS, FOR_FAILURES = {"event": "tag"}, {"status": "failure"}


def test_other_types_are_skipped_by_name(berth):
    result = dry_run(berth, MAC, pipeline("linux", type="kubernetes"),
                     "kind: signature\nhmac: 00\n", "")
    assert list(pods(result)) == ["linux"]
    assert result.stderr.startswith(".drone.yml:2:7: warning: mac: skipped: berth runs the types")


@pytest.mark.parametrize("mac, flags, expected", [
    (MAC, [], "linux alarm"),
    (MAC, ["--skip", "tags"], "linux alarm"),
    (MAC, ["--skip", "mac"], "linux release announce alarm"),
    (MAC, ["--pipeline", "release"], "release"),
    (MAC + "trigger: {event: tag}\n", [], "linux release announce alarm"),
])
def test_what_depends_on_a_pipeline_that_cannot_run_is_blocked(berth, mac, flags, expected):
    result = dry_run(berth, mac, pipeline("linux"),
                     pipeline("tags", trigger=FOR_TAGS, depends_on=["mac"]),
                     pipeline("release", depends_on=["linux", "tags"]),
                     pipeline("announce", depends_on=["release"]),
                     pipeline("alarm", trigger=FOR_FAILURES, depends_on=["release"]), flags=flags)
    assert list(pods(result)) == expected.split()
    blocked = re.findall(r'warning: (\w+): blocked: it depends on mac.*--skip "mac"', result.stderr)
    assert blocked == ([] if "release" in expected else ["release", "announce"])


@pytest.mark.parametrize("documents, reasons, is_meant", [
    ([MAC], "mac: its type is exec", False),
    ([MAC, pipeline("a", depends_on=["mac"])], "mac: its type is exec\n    a: blocked", False),
    ([pipeline("a", trigger=FOR_TAGS)], "a: trigger.event does not match", True),
    ([pipeline("a", trigger=FOR_FAILURES)], "a: it is only for failures", True),
    ([pipeline("a", step("a", when=FOR_FAILURES))], "a: it is only for failures", True),
    ([pipeline("a", step("a", when=FOR_TAGS), clone={}, services=[step("db")])],
     "a: no step's conditions match", True),
])
def test_a_run_with_nothing_to_do_fails(berth, documents, reasons, is_meant):
    dry_run(berth, *documents, flags=["--allow-empty"], status=0 if is_meant else 1)
    said = berth.run("run", status=1).stderr
    assert f"berth: error: no step would run:\n    {reasons}\n" in said
    assert ("--allow-empty" in said) == is_meant
    berth.run("run", "--allow-empty", status=0 if is_meant else 1)


def test_secrets_are_not_printed(berth):
    berth.write("secrets", "a=w0rd-$b #1\n")
    login = json.dumps({"auths": {"example.com": {"auth": "w0rd"}}})
    result = dry_run(
        berth, pipeline("a", step("a", environment={name: {"from_secret": name} for name in "abc"}),
                        image_pull_secrets=["login"]),
        flags=["--secret-file", "secrets", "--secret", "b", "--secret", "login"],
        env={"b": "w0rd", "login": login})
    assert "w0rd" not in result.stdout + result.stderr
    assert list(yaml.safe_load_all(result.stdout))[1]["stringData"].items() >= {
        "a": "******", "b": "******", "c": ""}.items()
    assert "warning: the secret c was not given" in result.stderr


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_file_reads_the_same_however_it_is_saved(berth, encoding, newline):
    text = STEP + "  commands:\n  - |\n    echo é\n    echo ${DRONE_BUILD_NUMBER}\n"
    clean = dry_run(berth, text).stdout
    berth.write("saved.yml", text.replace("\n", newline).encode(encoding))
    assert berth.run("run", "--dry-run", "saved.yml").stdout == clean


@pytest.mark.parametrize("text, expected", [
    ("", "1:1: error: the file has no pipeline"),
    ("steps: [{name: a, image: b}]", '1:1: error: a document needs "kind: pipeline"'),
    ("kind: template", "1:7: error: kind takes pipeline"),
    (HEAD, '1:1: error: default: a pipeline needs "steps"'),
    (HEAD + "steps: [{name: a}]", '3:9: error: a: a step needs "image"'),
    (HEAD + "steps: [{image: a}]", '3:9: error: this entry of steps needs "name"'),
    (HEAD + "steps: [{name: ${DRONE_TAG:-a}, image: A B}]", "3:40: error: "),
    (STEP + "platfrom: {arch: arm}", '6:1: error: unknown key "platfrom" in the pipeline; did you'),
    (STEP + "platform: {arch: arm46}", '6:18: error: "linux/arm46" is not a platform'),
    (STEP + "type: kubernets", "6:7: error: default: berth runs the types docker and kubernetes"),
    (STEP + "platform: arm64", "6:11: error: platform takes a mapping"),
    (STEP + "platform: {os: plan9}", '6:16: error: "plan9/amd64" is not a platform'),
    (STEP + 'platform: {arch: "${ARCH}"}', "6:18: error: arch takes a CPU"),
    (STEP + "node: {kubernetes.io/arch: arm64}",
     "6:28: error: default: kubernetes.io/arch: arm64 conflicts with the platform, linux/amd64"),
    (STEP + "platform: {arch: arm}\nnode_selector: {beta.kubernetes.io/os: windows}",
     "7:40: error: default: beta.kubernetes.io/os: windows conflicts"),
    (STEP + "node: {a: b}\nnode_selector: {a: c}", '7:20: error: default: a: c conflicts with "b"'),
    (STEP + "node: {a b: c}", "6:8: error: node takes labels"),
    (STEP + "  depends_on: [b]\n- {name: b, image: x, depends_on: [a]}",
     "7:36: error: depends_on goes in a cycle: a -> b -> a"),
    (STEP + "depends_on: [default]", "6:14: error: depends_on goes in a cycle: default -> default"),
    (STEP + "depends_on: [defualt]", '6:14: error: there is no pipeline "defualt"; did you mean'),
    (STEP + "  depends_on: [z]", '6:16: error: there is no step "z"'),
    (STEP + "- {name: a, image: x}", '6:10: error: there is a step "a" already'),
    (STEP + "---\n" + STEP, '7:1: error: there is a pipeline "default" already'),
    (STEP + "  commands:\n  - echo a: b", "7:5: error: commands takes a shell command, not a map"),
    (STEP + "  commands: ['echo ${A[0]}']", '6:14: error: cannot substitute "${A[0]}"'),
    (STEP + "  commands: ['echo ${A']", '6:14: error: cannot substitute "${A"'),
    (STEP + "  environment: [A=b]", "6:16: error: environment takes a mapping"),
    (STEP + "  environment: {A=B: c}", "6:17: error: environment takes a mapping"),
    (STEP + "  environment: {A: {from_secret: a/b}}", "6:34: error: from_secret takes the name"),
    (STEP + "  when: {branch: '[a'}", "6:18: error: branch takes a pattern"),
    (STEP + "  when: {status: [failed]}", "6:19: error: status takes success or failure"),
    (STEP + "  pull: true", '6:9: error: pull takes'),
    (STEP + "  user: postgres", "6:9: error: user takes a number"),
    (STEP + "  resources: {limits: {memory: lots}}", "6:32: error: memory takes a size"),
    (STEP + "  volumes: [{name: v, path: /v}]", '6:20: error: a: the pipeline has no volume "v"'),
    (STEP + "  volumes: [{name: v, path: /drone/src}]\nvolumes: [{name: v, temp: {}}]",
     "6:29: error: a: the workspace or another volume is at /drone/src already"),
    (STEP + "  privileged: true", "4:3: error: a: a privileged step needs --trusted"),
    (STEP + "volumes: [{name: v, host: {path: /}}]", "6:21: error: v: a host volume needs --trust"),
    (STEP + "service_account_name: admin", "6:23: error: a service account needs --trusted"),
    (STEP + "  commands: [\n", "7:1: error: invalid YAML"),
], ids=lambda value: value[-40:])
def test_a_fault_is_named_with_its_place(berth, text, expected):
    result = dry_run(berth, text, status=1)
    assert f".drone.yml:{expected}" in result.stderr and not result.stdout


@pytest.mark.parametrize("name, text, expected", [
    ("a.yml", "steps: {test: {image: a}}", "a Woodpecker file"),
    ("a.yml", "when: [{event: push}]\nsteps: [{name: a, image: b}]", "a Woodpecker file"),
    (".woodpecker/a.yml", "steps: [{name: a, image: b}]", "a Woodpecker file"),
    ("a.yml", "pipeline: {build: {image: a}}", "the format of Drone 0.8"),
    ("a.yml", "on: push\njobs: {}", "a GitHub Actions file"),
    ("a.yml", "stages: [test]", "a GitLab CI file"),
    (".drone.jsonnet", "local a = {b: 1};\n[a]", "Jsonnet"),
    (".drone.star", "def main(ctx):\n  return []", "Starlark"),
])
def test_a_file_of_another_program_is_recognised(berth, name, text, expected):
    berth.write(name, text)
    assert f"{name}:1:1: error: this is {expected}" in berth.run("run", name, status=1).stderr


@pytest.mark.parametrize("text, expected", [
    ("  commands: ['echo ${HOME}']", "6:14: warning: ${HOME} is not set, so it is empty"),
    ("  commands: ['cd ${DRONE_WORKSPACE}']", "6:14: warning: ${DRONE_WORKSPACE} is not set"),
    ("  network_mode: host", "6:17: warning: network_mode is ignored"),
    ("  when: {event: [pull-request]}", "6:18: warning: an event is push, pull_request, tag, "),
    ("anchors: []", '6:1: warning: unknown key "anchors"'),
    ("- {name: b, image: plugins/docker}", "6:3: warning: b: this plugin needs privileges"),
    ("services: [{name: my_db, image: x}]", '6:19: warning: "my_db" is no host name'),
])
def test_what_may_not_work_as_meant_is_warned_of(berth, text, expected):
    assert f".drone.yml:{expected}" in dry_run(berth, STEP + text, flags=["--allow-empty"]).stderr


@pytest.mark.parametrize("flags, expected", [
    (["--pipeline", "defualt"], 'the file has no pipeline "defualt"; did you mean "default"?'),
    (["--skip", "mac"], 'the file has no pipeline "mac"'),
    (["--secret", "a=w0rd"], "--secret takes the name of an environment variable"),
    (["--secret", "a"], "the secret a is not in the environment"),
    (["--secret-file", "secrets"], "secrets:1:10: error: write this line as NAME=VALUE"),
    (["--var", "w0rd"], "a variable is NAME=VALUE"),
    (["--commit", "--upload-pack=x"], "neither a commit of the checkout nor a hash"),
    (["--clone-image", "a b"], "--clone-image: "),
    (["--timeout", "0"], "--timeout takes 1s or more"),
    (["--start-timeout", "0"], "--start-timeout takes 1s or more"),
    (["-n", "../a"], "--namespace takes"),
])
def test_a_bad_option_is_refused(berth, flags, expected):
    berth.write("secrets", "export a=pass$w0rd\n")
    said = dry_run(berth, STEP, flags=flags, status=1).stderr
    assert expected in said and "w0rd" not in said


CONTEXT = "current-context: a\ncontexts: [{name: a, context: {cluster: c, user: u}}]\n"
CLUSTER = CONTEXT + "clusters: [{name: c, cluster: {server: 'https://cluster.invalid'}}]\n"


@pytest.mark.parametrize("text, expected", [
    (None, "berth: error: no Kubernetes cluster is configured"),
    ("- a", "config:1:1: error: a kubeconfig is a mapping"),
    ("contexts: [{name: a}]", "no current-context; choose one with --context"),
    ("current-context: b\ncontexts: [{name: a}]",
     'config:1:18: error: the kubeconfig has no context "b"; it has a'),
    (CONTEXT, 'config:2:41: error: the kubeconfig has no cluster "c"'),
    (CONTEXT + "clusters: [{name: c, cluster: {server: 'ssh://me:w0rd@a'}}]",
     "config:3:40: error: server takes a URL"),
    (CLUSTER + "users: [{name: u, user: {auth-provider: {name: gcp}}}]", "log in by auth-provider"),
    (CLUSTER + "users: [{name: u, user: {client-key-data: w0rd}}]", "client-key-data is not PEM"),
    (CLUSTER + "users: [{name: u, user: {tokenFile: absent}}]", ".kube/absent"),
])
def test_a_fault_in_the_kubeconfig_is_named(berth, text, expected):
    berth.write(".drone.yml", STEP + "  pull: never\n")
    if text:
        berth.write(".kube/config", text)
    said = berth.run("run", status=1).stderr
    assert expected in said and "w0rd" not in said
