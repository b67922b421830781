# A folder uses only those above it. tests/layers.py says which.
folders = [
  'base',
  'document',
  'http',
  'image',
  'template',
  'directory',
  'compose',
  'docker',
  'build',
  'kube',
  'report',
  'swarm/spec',
  'swarm/convert',
  'swarm/manager',
  'swarm/plan',
  'swarm/apply',
  'swarm/cluster',
  'swarm/nodes',
  'swarm/images',
  'swarm/stack',
  'project',
  'sync',
  'monitor',
  'pipeline',
]
foreach optional : ['serve', 'provider']
  if get_option(optional)
    folders += optional
  endif
endforeach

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
