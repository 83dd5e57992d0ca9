"""Turns the runbooks into a page of the servers' site: runbooks_page.py MARKDOWN TEMPLATE."""

import os
import re
import sys
from pathlib import Path

import markdown


def name_page(link: re.Match[str]) -> str:
    """The site does not have the rest of the manual, which comes with the server's archive."""
    return f"{link['text']} (`{os.path.normpath('docs/staff/' + link['page'])}`)"


def main(source: Path, template: Path) -> None:
    link_to_page = r"\[(?P<text>[^]]+)\]\((?P<page>[^)#]+)[^)]*\)"
    text = re.sub(link_to_page, name_page, source.read_text(encoding="utf-8"))
    body = markdown.markdown(text, extensions=["toc", "tables"])
    template.write_text(
        '{% extends "layout.html" %}{% block main %}'
        f'<section class="manual">{body}</section>'
        "{% endblock %}",
        encoding="utf-8",
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
