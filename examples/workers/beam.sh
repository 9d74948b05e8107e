#!/bin/sh
# The beam of examples/beam.toml, as a program for `tunad run`:
#   tunad run beam --trials 50 -- examples/workers/beam.sh {width} {height}
LC_ALL=C awk -v width="$1" -v height="$2" 'BEGIN {
    mass = 7.85e-3 * width * height
    deflection = 2e7 / (width * height ^ 3)
    stress = 6e6 / (width * height ^ 2)
    printf "{\"values\": [%.17g, %.17g], \"constraints\": {\"stress\": %.17g}}\n",
        mass, deflection, stress - 150
}'
