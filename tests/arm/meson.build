# The native halves of scripts/test-arm.
executable('print_detections', 'print_detections.c', dependencies: core)
executable('flatten_furniture', 'flatten_furniture.c', dependencies: core)
