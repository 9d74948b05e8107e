"""The stubs that `scripts/stubs` generates from `proto/tunad/v1/tunad.proto`, and `_layout`."""
