library_sources += files(
  'address.c',
  'cache.c',
  'hook.c',
  'metrics.c',
  'monitor.c',
  'routes.c',
)

page_files = [
  'index.html',
  'icon.svg',
  'page.css',
  'main.js',
  'dom.js',
  'words.js',
  'overview.js',
  'stacks.js',
  'schedules.js',
  'nodes.js',
]
media_types = {
  'css': 'text/css',
  'html': 'text/html',
  'js': 'text/javascript',
  'svg': 'image/svg+xml',
}

# Each file becomes a C string. Meson writes the header again when one of them changes.
rows = []
foreach name : page_files
  content = import('fs').read('page' / name)
  foreach special : ['\\', '"', '?']
    content = content.replace(special, '\\' + special)
  endforeach
  rows += 'PAGE_FILE("/@0@", "@1@; charset=utf-8", "'.format(
    name == 'index.html' ? '' : name,
    media_types[name.split('.')[-1]],
  ) + content.replace('\n', '\\n') + '")'
endforeach
configure_file(output: 'page_files.h', configuration: {'PAGE_FILES': ' '.join(rows)})
