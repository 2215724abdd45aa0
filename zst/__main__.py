from zst.cli import main

main()
