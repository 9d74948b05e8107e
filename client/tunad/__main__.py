import sys

from tunad.cli import main

sys.exit(main())
