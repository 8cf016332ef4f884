from logipar.cli import main

main()
