unit_tests += {
  'kinect_timing': files('test_kinect_timing.c'),
}
