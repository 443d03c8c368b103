executable('calibrate_objects', 'calibrate/main.c', 'calibrate/regression.c', 'calibrate/staging.c',
           'calibrate/things.c', dependencies: core)
