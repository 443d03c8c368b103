lab_sources += files(
  'import.c', 'input.c', 'paint.c', 'ply.c',
)
