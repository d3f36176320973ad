import sys

from lyapnav.cli.main import main

sys.exit(main())
