unit_tests += {
  'cut_bags': files('test_cut_bags.c'),
  'mesh_file': files('test_mesh_file.c'),
  'recording_damage': files('test_recording_damage.c'),
}
