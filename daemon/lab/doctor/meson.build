lab_sources += files('measures.c', 'report.c')
