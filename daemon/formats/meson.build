foreach folder : ['images', 'folders', 'mcap', 'bags', 'ros', 'recording', 'models']
  subdir(folder)
endforeach
core_sources += files('frame_reader.c')
