#!/usr/bin/python3
"""Prints a program's manual page. A template gives what --help does not say, and its line @HELP@ is replaced
by what --help does, for the program and for each of its commands.

Usage: from_help.py PROGRAM TEMPLATE VERSION SYSCONFDIR
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# An entry is indented by two blanks. Its description follows two more, or goes on lines indented deeper.
ENTRY = re.compile(r"^  (\S.*?)(?: {2,}(.*)| ?)$((?:\n {3,}.*)*)", re.MULTILINE)
COMMAND = re.compile(r"^  ([a-z]+(?: [a-z]+)?) ", re.MULTILINE)


def read_help(*command: str) -> str:
    return subprocess.run([*command, "--help"], check=True, stdout=subprocess.PIPE, text=True).stdout


def escaped(text: str) -> str:
    return "\\&" + " ".join(text.split()).replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def styled(syntax: str) -> str:
    """Placeholders in italics, and what is typed as it stands in bold."""
    return "\\fB" + re.sub(r"\b[A-Z]+\b", r"\\fI\g<0>\\fB", escaped(syntax)) + "\\fR"


def usage_lines(text: str) -> Iterator[str]:
    for line in text.split("\n\n")[0].removeprefix("Usage:").splitlines():
        yield from (styled(line), ".br")


def body_lines(text: str, told: str = "") -> Iterator[str]:
    """For a command, `told` is the program's own help, whose entries are not repeated."""
    told_entries = {entry[:2] for entry in ENTRY.findall(told)}
    for paragraph in text.strip().split("\n\n")[1:]:
        entries = ENTRY.findall(paragraph)
        if not entries:
            yield from (".PP", escaped(paragraph))
        elif not told and not paragraph.startswith(" "):
            yield ".SH " + paragraph.splitlines()[0].rstrip(":").upper()
        for syntax, description, continuation in entries:
            if (syntax, description) not in told_entries:
                yield from (".TP", styled(syntax), escaped(description + continuation))


def help_lines(program: str) -> Iterator[str]:
    text = read_help(program)
    yield from (".SH SYNOPSIS", *usage_lines(text), ".SH DESCRIPTION", *body_lines(text))
    commands = COMMAND.findall(text)
    if commands:
        yield ".SH EACH COMMAND"
    for command in commands:
        own_text = read_help(program, *command.split())
        yield from (f".SS {command}", *usage_lines(own_text), *body_lines(own_text, told=text))


def main() -> None:
    program, template, version, sysconfdir = sys.argv[1:]
    print(f'.TH {Path(program).name.upper()} 1 "" "kinectd {version}" "User Commands"\n.nh\n.ad l')
    page = Path(template).read_text().replace("@SYSCONFDIR@", sysconfdir)
    print(page.replace("@HELP@", "\n".join(help_lines(program))), end="")


if __name__ == "__main__":
    main()
