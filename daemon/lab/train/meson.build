lab_sources += files(
  'calibration.c', 'logistic_regression.c',
  'data/background.c', 'data/catalogue.c', 'data/copy_paste.c', 'data/degrade.c', 'data/furnish.c',
  'data/pseudo_labels.c', 'data/sample.c', 'data/variants.c',
  'exemplars/codebooks.c', 'exemplars/jumping.c', 'exemplars/shapes.c', 'exemplars/svm.c',
  'exemplars/training.c',
  'network/backprop.c', 'network/checkpoint.c', 'network/loss.c', 'network/muon.c', 'network/training.c',
)
