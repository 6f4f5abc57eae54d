from wirebrain.cli import main

main()
