core_sources += files('append_file.c', 'bag.c', 'file.c', 'input.c', 'packer.c', 'walk.c', 'writer.c')
