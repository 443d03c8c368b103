model_file_sources += files(
  'furniture_file.c', 'model_archive.c', 'model_history.c', 'model_set.c', 'model_store.c',
  'object_file.c', 'template_cache.c',
)
