import sys

from tunad_server.daemon.main import main

sys.exit(main())
