from tokspec.cli import main

main()
