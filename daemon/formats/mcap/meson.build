core_sources += files('append_file.c', 'container.c', 'packer.c', 'walk.c', 'writer.c')
