unit_tests += {
  'inpaint': files('test_inpaint.c'),
  'scene': files('../objects/bench.c', 'test_scene.c'),
}
