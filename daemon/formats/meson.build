foreach folder : ['images', 'folders', 'mcap', 'bags', 'ros', 'recording', 'models']
  subdir(folder)
endforeach
core_sources += files('frame_checks.c', 'frame_reader.c', 'optional_library.c', 'pose_history.c')
# SQLite and libtiff are loaded when a file needs them; see optional_library.h.
core_deps += [cc.find_library('bz2'), cc.find_library('dl')]
foreach name : ['sqlite3', 'libtiff-4']
  core_deps += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach
