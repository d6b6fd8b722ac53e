from howfar.cli.app import main

main()
