# In the order of docs/architecture.md: a folder uses only those above it.
folders = [
  'base',
  'yaml',
  'template',
  'spec',
  'manager',
  'compose',
  'plan',
  'http',
  'engine',
  'registry',
  'serve',
  'apply',
  'stack',
  'cluster',
  'kube',
  'pipeline',
  'provider',
]

library_sources = []
foreach folder : folders
  subdir(folder)
endforeach

core = declare_dependency(
  include_directories: '.',
  dependencies: libraries,
  link_with: static_library('berth', library_sources, dependencies: libraries),
)

subdir('cli')
