unit_tests += {
  'inpaint': files('test_inpaint.c'),
}
