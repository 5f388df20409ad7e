"""The command that writes what a platform gets."""

import click

COMMANDS: list[click.Command] = []
