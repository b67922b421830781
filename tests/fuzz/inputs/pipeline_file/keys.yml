kind: pipeline
type: kubernetes
name: build-${DRONE_BRANCH//\//-}
platform: {os: linux, arch: arm, variant: v7}
node: {disk: ssd, kubernetes.io/arch: armv7l}
node_selector: {zone: a}
tolerations: [{key: k, operator: Exists, effect: NoExecute, toleration_seconds: 5}]
clone: {depth: 1, retries: 2}
workspace: {base: /go, path: src}
metadata: {labels: {a: b}, annotations: {c: d}}
host_aliases: [{ip: 10.0.0.1, hostnames: [h]}]
dns_config: {options: [{name: ndots, value: 1}]}
image_pull_secrets: [a]
resources: {requests: {cpu: 0.5, memory: 1Gi}}
volumes: [{name: v, temp: {size_limit: 1m}}]
services: [{name: db, image: db, command: [--fast]}]
steps:
  - &step
    name: one
    image: alpine
    user: "1:2"
    commands: ["echo '${A}' $${B} ${A:1:3} ${A##*'} ${C:-${A^^}} ${#A}"]
    environment: {A: {from_secret: a}, B: $(c)}
    volumes: [{name: v, path: /v}]
    failure: ignore
  - {<<: *step, name: two, depends_on: [one, clone], when: {status: [failure], branch: "{a,f*}/**"}}
  - name: three
    image: plugins/docker
    pull: always
    detach: true
    settings: {tags: [a, ${DRONE_TAG}], deep: {a: [1]}, on: yes}
    resources: {limits: {cpu: 500m}}
trigger: {event: {exclude: tag}}
