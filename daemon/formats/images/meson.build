core_sources += files('frame_parts.c', 'reprojection.c')
