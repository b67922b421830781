cli_sources = files(
  'cluster_command.c',
  'complete.c',
  'console.c',
  'help.c',
  'main.c',
  'manual.c',
  'options.c',
  'plan_output.c',
  'progress.c',
  'remedies.c',
  'run_text.c',
  'signals.c',
  'stack_apply.c',
  'stack_command.c',
  'stack_source.c',
  'table.c',
  'verbs.c',
  'verbs/apply.c',
  'verbs/cluster_certs.c',
  'verbs/cluster_plan.c',
  'verbs/cluster_token.c',
  'verbs/config.c',
  'verbs/destroy.c',
  'verbs/export.c',
  'verbs/history.c',
  'verbs/init.c',
  'verbs/logs.c',
  'verbs/plan.c',
  'verbs/reauth.c',
  'verbs/render.c',
  'verbs/restart.c',
  'verbs/rollback.c',
  'verbs/run.c',
  'verbs/snapshot.c',
  'verbs/status.c',
  'verbs/unlock.c',
)
if get_option('serve')
  cli_sources += files('verbs/serve.c')
endif
if get_option('provider')
  cli_sources += files('verbs/provider.c')
endif
