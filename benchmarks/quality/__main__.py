"""Entry point of `python -m benchmarks.quality`."""

import os

if __name__ == "__main__":
    # Set before NumPy is imported: BLAS threads only slow down matrices this small.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from .cli import main

    main()
