services:
  shop:
    deploy:
      replicas: 2
