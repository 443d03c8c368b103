unit_tests += {
  'feature_version': files('test_feature_version.c'),
  'object_pieces': files('test_object_pieces.c'),
  'objects': files('bench.c', 'test_objects.c'),
  'regions': files('bench.c', 'test_regions.c'),
  'renderer': files('test_renderer.c'),
  'showing': files('test_showing.c'),
  'stages': files('bench.c', 'test_stages.c'),
  'symmetry': files('test_symmetry.c'),
}
