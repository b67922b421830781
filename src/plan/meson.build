library_sources += files(
  'checks.c',
  'files.c',
  'networks.c',
  'order.c',
  'placement.c',
  'plan.c',
  'record.c',
  'removals.c',
  'report.c',
  'restarts.c',
  'rollout.c',
  'services.c',
)
