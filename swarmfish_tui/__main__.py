from swarmfish_tui.cli.main import main

main()
