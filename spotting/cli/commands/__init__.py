"""A module for each command. Its docstring is the help, `add_arguments` fills its parser, and `run`
takes the options as keywords and returns the exit code."""
