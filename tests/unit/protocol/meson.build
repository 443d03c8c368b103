unit_tests += {
  'protocol': files('test_protocol.c'),
}
