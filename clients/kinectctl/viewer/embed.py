#!/usr/bin/env python3
"""Prints the C table that assets.h declares, for the files named as arguments."""

import sys
from pathlib import Path

TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

print('#include "clients/kinectctl/viewer/assets.h"\n\nconst struct asset assets[] = {')
for path in map(Path, sys.argv[1:]):
    content = path.read_bytes()
    escaped = "".join(f"\\{byte:o}" for byte in content)
    print(f'    {{"{path.name}", "{TYPES[path.suffix]}; charset=utf-8", "{escaped}", {len(content)}}},')
print("    {0},\n};")
