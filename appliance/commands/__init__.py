"""One module a subcommand: its docstring is the help, and it has `run` and maybe `arguments`."""
