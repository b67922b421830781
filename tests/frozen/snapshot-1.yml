# The stack "shop" of format-1.json. That file is frozen: every later berth must read it.
services:
  web:
    image: 192.0.2.1:5000/box:multi
    configs: [site]
    secrets: [password]
    deploy:
      resources: {reservations: {memory: 64M}}
configs:
  site: {content: hello}
secrets:
  password: {environment: PASSWORD}
