import sys

from islands.cli.main import main

sys.exit(main())
