unit_tests += {
  'furniture': files('test_furniture.c'),
  'ground': files('test_ground.c'),
}
