core_sources += files('bag_folder.c', 'decoder.c', 'encoder.c', 'layout.c', 'writer.c')
