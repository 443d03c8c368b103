core_sources += files(
  'configuration.c', 'events.c', 'jobs.c', 'service.c', 'status.c',
  'commands/control.c', 'commands/models.c', 'commands/recording.c', 'commands/settings.c', 'commands/source.c',
  'lessons/journal.c', 'lessons/teacher.c', 'lessons/thumbnail.c',
  'recorder/recorder.c', 'recorder/recording_folder.c', 'recorder/recording_ring.c',
  'sockets/admission.c', 'sockets/frame_server.c', 'sockets/gate.c', 'sockets/outlet.c', 'sockets/publisher.c',
  'sockets/sockets.c',
)
core_deps += cc.find_library('resolv')  # for base64
