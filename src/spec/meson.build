library_sources += files(
  'constraint.c',
  'describe.c',
  'desired.c',
  'diff.c',
  'field.c',
  'image.c',
  'meaning.c',
  'object.c',
  'platform.c',
  'service.c',
  'snapshot.c',
)
