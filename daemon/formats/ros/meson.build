core_sources += files(
  'camera_poses.c', 'cdr.c', 'decode.c', 'decoder.c', 'encode.c', 'follower.c', 'frame_builder.c',
  'image.c', 'ros1.c', 'schemas.c', 'topics.c', 'transform_buffer.c',
)
