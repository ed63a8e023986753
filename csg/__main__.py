"""`python -m csg`"""

from csg.cli import main

raise SystemExit(main())
