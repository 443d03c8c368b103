core_sources += files(
  'disparity.c', 'fakenect_dump.c', 'listed_reader.c', 'scene_camera.c', 'scene_folder.c', 'scene_writer.c',
  'timed_list.c', 'trajectory.c', 'tum_folder.c',
)
