# An image's CPUs, and the platforms and constraints that follow from them.
cluster: mixed

x-parts:
  - &multi 192.0.2.1:5000/box:multi
  - &new 192.0.2.1:5000/box:new
  - &throttled {Error: toomanyrequests}
  - &dropped
    service web:
      fields: [deploy.placement.constraints, image, platform]
      removed: [deploy.placement.constraints, platform]

base:
  file:
    networks: {host: {external: true}}

states:
  web:
    - file:
        services:
          web:
            image: *multi
            command: sleep 9999
            networks: [host]
            deploy: {update_config: {monitor: 100ms}}
  on-amd64:
    - file:
        services:
          web:
            image: *multi
            platform: linux/amd64
            command: sleep 9999
            networks: [host]
            deploy: {mode: global}
  by-docker:
    - by: docker
      file:
        services:
          right: {image: *multi, networks: [host], deploy: {replicas: 0}}
          wrong: {image: "192.0.2.1:5000/box:x86", networks: [host], deploy: {replicas: 0}}

cases:
  - name: a tag that the registry lacks
    file:
      services:
        app: {image: "192.0.2.1:5000/box:none"}
    status: 1
    problems:
      - error: the registry has no image

  - name: an image for the CPU of no node
    file:
      services:
        app: {image: "192.0.2.1:5000/box:armv7"}
    status: 1
    problems:
      - error: "no node has a CPU that can run it: it is for linux/arm/v7"

  - name: a platform that the image lacks
    file:
      services:
        app: {image: "192.0.2.1:5000/box:1", platform: linux/arm64}
    status: 1
    problems:
      - error: the image has only linux/amd64

  - name: an image for another CPU restarts the task
    before: web
    file:
      services:
        web: {image: "192.0.2.1:5000/box:ociarm"}
    changes:
      service web: {action: update, restarts: yes}

  - name: a constraint leaves only nodes of another CPU
    before: web
    file: &on_a_manager
      services:
        web:
          image: 192.0.2.1:5000/box:ociarm
          deploy: {placement: {constraints: [node.role==manager]}}
    status: 1
    problems:
      - error: "node1: is linux/x86_64, but the service is only for linux/arm64"

  - name: the same with force
    before: web
    file: *on_a_manager
    options: [--force]
    problems:
      - warning: 0 of 1 task can be placed

  - name: a CPU with two spellings is asked for by excluding the others
    nodes:
      node1: {Description: {Platform: {Architecture: armv7l}}}
      node2: {Description: {Platform: {Architecture: x86_64}}}
      node3: {Description: {Platform: {Architecture: armv8l}}}
    before: web
    file:
      services:
        web: {deploy: {placement: {constraints: [node.platform.arch==arm]}}}
    prints: [node.platform.arch==arm is node.platform.arch!=x86_64]

  - name: the platforms that Docker wrote are corrected only where they are wrong
    before: by-docker
    changes:
      service wrong: {restarts: no, fields: [platform]}

  # The CPUs of an image cannot be looked up, and the service is held to those of the old one.

  - name: a new image of unknown CPUs is an error
    before: on-amd64
    images: {*new : *throttled}
    file: &renewed
      services:
        web: {image: *new, platform: null}
    status: 1
    changes: *dropped
    problems:
      - error: box:new

  - name: so is a new digest of unknown CPUs
    before: on-amd64
    images:
      *multi :
        Digest: sha256:1111111111111111111111111111111111111111111111111111111111111111
        Platforms: []
        PlatformsError: it limits requests
    file: &same_tag
      services:
        web: {platform: null}
    status: 1
    changes: *dropped
    problems:
      - error: box:multi

  - name: unknown CPUs are a warning with force
    before: on-amd64
    images: {*new : *throttled}
    file: *renewed
    options: [--force]
    changes: *dropped
    problems:
      - warning: box:new

  - name: unknown CPUs are a warning if images are not resolved
    before: on-amd64
    images: {*new : *throttled}
    file: *renewed
    options: [--resolve-image, never]
    changes: *dropped
    problems:
      - warning: box:new

  - name: unknown CPUs are a warning if the file has a platform
    before: on-amd64
    images: {*new : *throttled}
    file:
      services:
        web: {image: *new}
    changes:
      service web: {fields: [image]}
    problems:
      - warning: box:new

  - name: unknown CPUs change nothing if the image is ignored
    before: on-amd64
    images: {*new : *throttled}
    file:
      services:
        web: {image: *new, platform: null, x-berth: {ignore: [image]}}
    changes: {}
    problems:
      - warning: box:new

  - name: unknown CPUs change nothing if the tag is the same
    before: on-amd64
    images: {*multi : *throttled}
    file: *same_tag
    changes: {}
    problems:
      - warning: box:multi
