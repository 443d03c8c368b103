core_sources += files(
  'append_file.c', 'disparity.c', 'fakenect_dump.c', 'file_kind.c', 'frame_parts.c', 'frame_reader.c',
  'listed_reader.c', 'mcap_reader.c', 'reprojection.c', 'scene_folder.c', 'scene_writer.c', 'timed_list.c',
  'tum_folder.c', 'mcap/bag.c', 'mcap/file.c', 'mcap/input.c', 'mcap/packer.c', 'mcap/walk.c',
  'mcap/writer.c', 'recording/decoder.c', 'recording/encoder.c', 'recording/layout.c', 'recording/writer.c',
  'ros/cdr.c', 'ros/decode.c', 'ros/decoder.c', 'ros/encode.c', 'ros/follower.c', 'ros/schemas.c',
  'ros/topics.c', 'ros/transforms.c',
)
subdir('models')
