# In the order of docs/architecture.md: a folder uses only those above it.
folders = [
  'base',
  'document',
  'http',
  'image',
  'template',
  'directory',
  'compose',
  'docker',
  'kube',
  'swarm/spec',
  'swarm/convert',
  'swarm/manager',
  'swarm/plan',
  'swarm/apply',
  'swarm/stack',
  'swarm/cluster',
  'serve',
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
