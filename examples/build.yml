# Builds the web server's image on each CPU of the swarm, with no registry:
#   berth apply -c stack.yml -c build.yml --build
services:
  web:
    image: !reset null
    build:
      context: image
      network: none
      args:
        BASE: ${IMAGE:-busybox:1.36}
