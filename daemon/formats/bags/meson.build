core_sources += files('bag_reader.c', 'file_kind.c')
