calibrate_sources = []
