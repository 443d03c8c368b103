unit_tests += {
  'mesh_file': files('test_mesh_file.c'),
  'recording_damage': files('test_recording_damage.c'),
}
