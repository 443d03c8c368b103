core_sources += files('decoder.c', 'encoder.c', 'layout.c', 'writer.c')
