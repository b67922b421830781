# A proxy, a database and two applications. Their order follows from what each uses as `external`.
name: acme

stacks:
  proxy: proxy/stack.yml
  db: db/stack.yml
  shop: shop/stack.yml
  blog: blog/stack.yml

environments:
  staging:
    host: ${STAGING_HOST:?give the address of a manager}
    suffix: -staging
    env_files: env/staging.env
  production:
    host: ${PRODUCTION_HOST:?give the address of a manager}
    env_files: env/production.env
    stacks:
      shop: [shop/stack.yml, shop/production.yml]
