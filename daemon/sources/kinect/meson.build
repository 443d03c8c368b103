core_sources += files(
  'audio.c', 'bus.c', 'capture.c', 'decode.c', 'diagnosis.c', 'firmware.c', 'motor.c', 'streams.c',
  'timing.c',
)
