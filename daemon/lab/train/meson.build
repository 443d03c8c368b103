lab_sources += files(
  'background.c', 'catalogue.c', 'checkpoint.c', 'clusters.c', 'codebooks.c', 'degrade.c', 'descent.c',
  'exam.c', 'exemplar_shapes.c', 'exemplar_training.c', 'fitting.c', 'furnish.c', 'loss.c',
  'network_training.c', 'svm.c', 'transplant.c', 'variants.c', 'view.c',
)
