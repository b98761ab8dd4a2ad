from tabard.app.cli import main

raise SystemExit(main())
