vision_sources += files(
  'algebra.c', 'camera.c', 'cpu.c', 'files.c', 'frame.c', 'frame_slot.c', 'geometry.c', 'kmeans.c',
  'log.c', 'memory.c',
  'thread.c', 'workers.c',
)
