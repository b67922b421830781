# Stacks that `docker stack deploy` made.
cluster: single

x-parts:
  - &idle {image: "192.0.2.1:5000/box:multi", networks: [host], deploy: {replicas: 0}}
  - &spare {spare: {external: true}}

base:
  file:
    networks: {host: {external: true}}

states:
  merged:
    - by: docker
      options: [-c, override.yml]
      file:
        services:
          web:
            <<: *idle
            networks: [default]
            environment: [MODE=one, COLOUR=blue]
            configs: [{source: site, target: /etc/site.conf}]
            ports: ["8080:80", "8081:81"]
            logging: {driver: json-file, options: {max-size: 1m}}
          worker:
            <<: *idle
            extra_hosts: ["a:10.9.0.1", "b:10.9.0.2"]
            cap_add: [NET_ADMIN, SYS_TIME]
        configs: {site: {file: site.conf}}
      files:
        site.conf: greeting=hello
        override.yml:
          version: "3.9"
          services:
            web:
              environment: {COLOUR: red}
              ports: ["8081:82", "8082:83"]
              logging: {driver: local}
              configs: [{source: site, target: /moved.conf}]
            worker: {cap_add: [CHOWN], extra_hosts: ["c:10.9.0.3"]}
  unused:
    - by: docker
      file: {services: {app: *idle}, networks: *spare, volumes: *spare, configs: *spare, secrets: *spare}

cases:
  - name: several files merge as Docker merges them
    before: merged
    options: [-c, override.yml]
    changes: {}

  - name: external objects that nothing uses need not exist
    before: unused
    options: [--prune]
    changes: {}

  - name: the faults of a service that is left out stop nothing
    before: unused
    file:
      services:
        other: {image: "${TAG:?}", env_file: missing, configs: [lost]}
      configs: {lost: {file: missing}}
    options: [--only, app]
    changes: {}
