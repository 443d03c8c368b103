unit_tests += {
  'cut_bags': files('test_cut_bags.c'),
  'depth_png': files('test_depth_png.c'),
  'mesh_file': files('mesh_folder.c', 'test_mesh_file.c'),
  'point_clouds': files('mesh_folder.c', 'test_point_clouds.c'),
  'recording_damage': files('test_recording_damage.c'),
}
