cli_sources = files(
  'apply.c',
  'config.c',
  'console.c',
  'deployment.c',
  'destroy.c',
  'main.c',
  'options.c',
  'plan.c',
  'plan_text.c',
  'progress.c',
)
