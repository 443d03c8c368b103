lab_sources += files(
  'import.c', 'input.c', 'paint.c', 'ply.c', 'point_files.c', 'polygons.c', 'reconstruction.c', 'stl.c',
  'strays.c', 'teaching.c', 'texture.c', 'units.c',
)
