unit_tests += {
  'tracker': files('test_tracker.c'),
}
