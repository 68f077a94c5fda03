"""What the manual names exists, and what exists is named in the manual."""

import inspect
import re

import pytest
import typer.main

import tilesim
from tests.manual.pages import PAGES, anchors, command_lines, page, prose
from tests.sweep.project import ROOT
from tilesim.cli import app

PACKAGES = ("analysis", "hwmodels", "scenarios", "sim", "tilesim")
COMMAND_LINE = typer.main.get_command(app)


def commands(group=COMMAND_LINE, names=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*names, name))
        else:
            yield (*names, name), command


COMMANDS = dict(commands())
each_page = pytest.mark.parametrize("name", PAGES)


def command_of(words):
    [names] = [names for names in COMMANDS if tuple(words[: len(names)]) == names]
    return COMMANDS[names], words[len(names) :]


def spellings(parameter):
    return [name for name in (*parameter.opts, *parameter.secondary_opts) if name.startswith("-")]


@each_page
def test_links_lead_somewhere(name):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(PAGES[name])):
        target = ((ROOT / name).parent / file).resolve() if file else ROOT / name
        assert target.exists(), file
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), f"{file}#{anchor}"


@each_page
def test_the_files_that_are_named_exist(name):
    folders = "|".join((*PACKAGES, "benchmarks", "docs", "examples", "scripts", "tests"))
    paths = re.findall(rf"(?<![\w/.-])((?:{folders})/[\w./-]*[\w/])", PAGES[name])
    assert [path for path in paths if not (ROOT / path).exists() and path == path.lower()] == []


@each_page
def test_command_lines_parse(name):
    for words in command_lines(PAGES[name]):
        command, arguments = command_of(words)
        command.make_context("tilesim", arguments)


@each_page
def test_commands_in_the_text_have_the_options_that_they_are_given(name):
    for mention in re.findall(r"`tilesim ([a-z][^`]*)`", prose(PAGES[name])):
        if mention != "job":
            command, arguments = command_of(mention.split())
            known = {spelling for parameter in command.params for spelling in spellings(parameter)}
            assert {word for word in arguments if word.startswith("--")} <= known, mention


def test_command_lines_are_found_in_every_form():
    text = "tilesim is prose\n\n    A=1 tilesim chips\n\n```sh\nscripts/tilesim sql a 'b c'  # why\n```\n"
    assert command_lines(text) == [["chips"], ["sql", "a", "b c"]]


@pytest.mark.parametrize("names", COMMANDS, ids=" ".join)
def test_every_option_is_on_its_commands_page(names):
    [file] = re.findall(rf"^\| \[`tilesim {names[0]}`\]\(([^)#]*)", page("commands.md"), re.MULTILINE)
    text = page(file or "commands.md") + (page("commands.md") if names == ("chips",) else "")
    written = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", text))
    options = filter(None, map(spellings, COMMANDS[names].params))

    assert " ".join(("tilesim", *names)) in text
    assert [option for option in options if written.isdisjoint(option)] == []


def test_every_public_name_is_listed_with_its_real_parameters():
    text = page("python.md")
    assert set(tilesim.__all__) <= set(re.findall(r"`(\w+)[`(]", text))

    functions = text.partition("## Functions")[2].partition("## Classes")[0]
    for name, listed in re.findall(r"`(\w+)\(([^`]*)\)`", functions):
        named = [part.partition("=")[0] for part in listed.split(", ") if part not in ("", "...")]
        assert set(named) <= set(inspect.signature(getattr(tilesim, name)).parameters), name


def test_every_environment_variable_is_listed():
    sources = (path.read_text(encoding="utf-8") for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    read = {name for source in sources for name in re.findall(r"\bTILESIM_[A-Z_]+", source)}
    listed = re.findall(r"^\| `(TILESIM_[A-Z_]+)", page("commands.md") + page("limits.md"), re.MULTILINE)
    assert "TILESIM_THREADS" in read
    assert read <= set(listed)


def test_the_readme_lists_every_page():
    listing = PAGES["README.md"].partition("## Manual")[2]
    assert set(re.findall(r"\]\((docs/[\w-]+\.md)\)", listing)) == set(PAGES) - {"README.md"}


def test_the_architecture_has_every_folder():
    folders = [path for name in PACKAGES for path in (ROOT / name).iterdir() if path.is_dir()]
    names = [f"`{path.parent.name}/{path.name}/`" for path in folders if path.name != "__pycache__"]
    assert [name for name in names if name not in page("architecture.md")] == []
