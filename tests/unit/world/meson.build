unit_tests += {
  'tracker': files('test_tracker.c'),
  'scenes': files('test_scenes.c'),
}
