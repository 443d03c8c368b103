core_sources += files(
  'commands_models.c', 'commands_settings.c', 'commands_source.c', 'configuration.c', 'control.c',
  'events.c', 'frame_server.c', 'gate.c', 'jobs.c', 'outlet.c', 'publisher.c', 'recorder.c',
  'recording_folder.c', 'recording_ring.c', 'service.c', 'sockets.c', 'status.c', 'teacher.c',
)
