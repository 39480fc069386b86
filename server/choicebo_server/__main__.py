"""`python -m choicebo_server` is the `choicebo` command."""

from choicebo_server.cli import main

if __name__ == "__main__":
    main(prog_name="choicebo")
