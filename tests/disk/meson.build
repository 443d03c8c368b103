# Built without sanitizers, so that it can be preloaded into any program.
shared_module('poor_disk', 'poor_disk.c', c_args: '-fno-sanitize=all', link_args: '-fno-sanitize=all')
