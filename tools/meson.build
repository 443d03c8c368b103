executable('stage_hypotheses', 'verifier/corpus.c', 'verifier/degrade.c', 'verifier/main.c',
           'verifier/record.c', 'verifier/shot.c', 'verifier/staging.c', 'verifier/things.c',
           dependencies: lab)
