vision_sources += files(
  'decimate.c', 'mesh.c', 'renderer.c', 'sensor_noise.c', 'shapes.c',
)
