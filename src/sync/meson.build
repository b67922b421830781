library_sources += files(
  'admission.c',
  'checkout.c',
  'entry.c',
  'events.c',
  'memory.c',
  'notifier.c',
  'pass.c',
  'reconcile.c',
  'scheduler.c',
  'summary.c',
  'sync.c',
  'target.c',
)
