model_file_sources += files(
  'furniture_file.c', 'model_archive.c', 'object_file.c', 'template_cache.c',
)
