"""The `spotting` command."""
