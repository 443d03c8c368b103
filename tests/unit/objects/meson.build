unit_tests += {
  'object_pieces': files('test_object_pieces.c'),
  'objects': files('test_objects.c'),
  'renderer': files('test_renderer.c'),
  'showing': files('test_showing.c'),
  'symmetry': files('test_symmetry.c'),
}
