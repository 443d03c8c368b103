core_sources += files(
  'configuration.c', 'events.c', 'jobs.c', 'service.c', 'status.c',
  'commands/control.c', 'commands/models.c', 'commands/settings.c', 'commands/source.c', 'commands/teacher.c',
  'recorder/recorder.c', 'recorder/recording_folder.c', 'recorder/recording_ring.c',
  'sockets/frame_server.c', 'sockets/gate.c', 'sockets/outlet.c', 'sockets/publisher.c', 'sockets/sockets.c',
)
