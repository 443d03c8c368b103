lab_sources += files(
  'convert.c', 'detect.c', 'doctor.c', 'eval.c', 'font.c', 'info.c', 'interrupt.c', 'learn.c',
  'mesh_file.c', 'pictures.c', 'progress.c', 'repair.c', 'train.c', 'truth_export.c',
)
subdir('doctor')
subdir('eval')
subdir('mesh')
subdir('train')
