name: acme
cluster: cluster.yml
build: false
env_files: ["${BERTH_ENV}.env"]
public_variables: TAG
stacks:
  shop: &shop {files: [shop.yml], after: [db], profiles: web}
  db: [db.yml, tuning.yml]
  blog: {<<: *shop, enabled: false}
environments:
  live: {host: "ssh://$A", suffix: -live, stacks: {blog: {enabled: true, after: shop}}}
  test: {context: "${UNSET:?}", env_files: test.env}
