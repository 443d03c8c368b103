core_sources += files(
  'cdr.c', 'decode.c', 'decoder.c', 'encode.c', 'follower.c', 'schemas.c', 'topics.c', 'transforms.c',
)
