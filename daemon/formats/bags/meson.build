core_sources += files(
  'bag.c', 'bag_reader.c', 'file.c', 'file_kind.c', 'input.c', 'ros1_container.c', 'sqlite_container.c',
  'unpacker.c',
)
