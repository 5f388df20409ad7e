"""The command that writes what students get."""

import click

COMMANDS: list[click.Command] = []
