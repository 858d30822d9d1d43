from meibodesk.cli.main import main

main()
