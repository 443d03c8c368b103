core_sources += files(
  'batch.c', 'lane.c', 'lanes.c', 'pose_feed.c', 'meter.c', 'models.c', 'pipeline.c', 'player.c',
  'report.c', 'setting_table.c', 'setting_values.c', 'settings.c', 'settings_file.c', 'stored_messages.c',
)
