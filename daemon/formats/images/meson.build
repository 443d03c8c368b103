core_sources += files(
  'bayer.c', 'depth_png.c', 'frame_parts.c', 'lens.c', 'reprojection.c', 'rvl.c', 'tiff.c', 'world_up.c', 'yuv.c',
)
