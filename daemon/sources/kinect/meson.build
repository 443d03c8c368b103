core_sources += files(
  'assembly.c', 'audio.c', 'bus.c', 'capture.c', 'decode.c', 'diagnosis.c', 'firmware.c', 'motor.c',
  'motor_keeper.c', 'streams.c', 'timing.c',
)
