# The stack behind the labels, the record and the plan here. All the samples are what released
# versions stored: never edit one.
name: frozen
services:
  app:
    image: 192.0.2.1:5000/box:multi
    environment: {GREETING: $GREETING}
    configs: [site]
    secrets: [password]
    deploy: {replicas: 0}
configs:
  site: {content: hello}
secrets:
  password: {environment: PASSWORD}
