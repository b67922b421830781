# Every key that `docker stack deploy` acts on, in its short and its long form.
version: "3.9"

x-rollout: &rollout
  parallelism: 2
  delay: 1m30s
  monitor: 1500ms
  max_failure_ratio: 0.1
  order: start-first

services:
  short:
    image: docker.io/library/nginx
    command: serve --title "two words" it\'s '#kept' "a\"b" # a comment of YAML's
    entrypoint: "/bin/tool --flag #and one of the shell's"
    environment: [A=1, B=two words, "C=a=b", EMPTY=, UNSET, "D=$${HOME}", "E=${NOT_SET:-fallback}"]
    env_file: settings.env
    labels: [a=b, bare]
    ports: [80, "8080:80", "5000-5001:6000-6001/udp", "127.0.0.1:81:81", "7000-7001:70"]
    volumes:
      - data:/data:ro,nocopy
      - ./relative/../here:/bind:rshared
      - ~/home:/home:z
      - /anonymous
      - shared:/shared
      - named:/named
    configs: [page]
    secrets: [password]
    networks: [front, default]
    dns: 10.0.0.53
    dns_search: example.com
    extra_hosts: ["b:10.0.0.2", "a:fd00::1"]
    sysctls: [net.core.somaxconn=512]
    cap_add: [net_admin, CAP_SYS_TIME]
    cap_drop: [ALL, CHOWN]
    ulimits: {nofile: 1024}
    healthcheck: {test: curl -f localhost || exit 1}
    restart: on-failure:3
    tmpfs: /run
    depends_on: [long]
    deploy:
      labels: [c=d]

  long:
    image: registry.example:5000/team/app:1.2
    command: [serve, "", "{{.Task.Slot}}"]
    entrypoint: [/bin/tool]
    environment: {VERSION: 1.10, OCTAL: 010, LARGE: 1000000.0, SMALL: 0.00001, TEXT: "no", NONE: }
    labels: {number: 3, none: }
    hostname: "{{.Node.Hostname}}"
    user: "1000:1000"
    working_dir: /srv
    init: true
    tty: true
    stdin_open: true
    read_only: true
    stop_signal: SIGQUIT
    stop_grace_period: 0s
    isolation: default
    ports:
      - {target: 53, published: 5353, protocol: udp, mode: host}
      - {target: 54, mode: host}
    volumes:
      - {type: volume, source: data, target: /data, volume: {nocopy: true}}
      - {type: bind, source: /etc/, target: /host, read_only: true, consistency: cached}
      - {type: tmpfs, target: /tmp, tmpfs: {size: 1048576}}
    configs:
      - {source: page, target: /www/index.html, uid: "1", gid: "2", mode: 0440}
      - {source: template, mode: 365}
    secrets:
      - {source: password, target: other}
      - {source: theirs}
    networks:
      front: {aliases: [z, a]}
      outside:
    dns: [10.0.0.2, 10.0.0.1]
    dns_search: [b.example, a.example]
    extra_hosts: {b: 10.0.0.2, a: 10.0.0.1}
    sysctls: {net.core.somaxconn: 512}
    ulimits: {nproc: {soft: 100, hard: 200}, memlock: -1}
    healthcheck: {test: [CMD, probe], interval: 1m, timeout: 2s, retries: 5, start_period: 0.5m}
    logging: {driver: json-file, options: {max-size: 1m, max-file: 3}}
    credential_spec: {file: spec.json}
    deploy:
      replicas: 3
      endpoint_mode: dnsrr
      labels: {e: f}
      update_config: {<<: *rollout, failure_action: rollback}
      rollback_config: {parallelism: 0, failure_action: continue}
      restart_policy: {condition: on-failure, delay: 0s, max_attempts: 2, window: 1h}
      resources:
        limits: {cpus: "0.29", memory: 1.5G, pids: 100}
        reservations:
          cpus: "0.001"
          memory: 20mb
          generic_resources: [{discrete_resource_spec: {kind: gpu, value: 2}}]
      placement:
        constraints: [node.role == manager, node.labels.zone!=b]
        preferences: [{spread: node.labels.zone}, {spread: node.labels.rack}]
        max_replicas_per_node: 2

  everywhere:
    image: app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    networks: [host]
    healthcheck: {disable: true}
    credential_spec: {config: page}
    deploy: {mode: global}

  job:
    image: app
    deploy: {mode: replicated-job, replicas: 2}

  job-everywhere:
    image: app
    deploy: {mode: global-job}

networks:
  front:
    driver: overlay
    driver_opts: {encrypted: "", com.docker.network.driver.mtu: 1400}
    attachable: true
    internal: true
    labels: [g=h]
    ipam: {driver: default, config: [{subnet: 10.77.0.0/24}]}
  outside: {external: true}
  host: {external: {name: host}}
  unused:

volumes:
  data:
    driver: local
    driver_opts: {type: nfs, o: "addr=10.0.0.9", device: ":/export"}
    labels: {i: j}
  shared: {external: true}
  named: {name: "slot-{{.Task.Slot}}"}

configs:
  page: {file: page.html, labels: [k=l]}
  template: {file: template.txt, template_driver: golang, name: a-fixed-name}
  unused: {file: unused.txt}

secrets:
  password: {file: password.txt}
  theirs: {external: true, name: their-secret}
