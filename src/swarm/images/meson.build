library_sources += files(
  'builds.c',
  'carry_out.c',
  'changes.c',
  'naming.c',
  'nodes.c',
  'pulls.c',
  'survey.c',
  'work.c',
)
