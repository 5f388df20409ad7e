"""The files that a worker gets: each task in a file of its own, and only what the tasks can reach.

The student's helper files lie in `student/private`, where nothing but their own code finds them.
So one that is named like a library function reaches neither Octave's nor the course's code.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from grader.backends.octave.parsing import MatlabFunction, called_names, parse
from grader.backends.octave.statements import is_name
from grader.lab.fixtures import Interface
from grader.submission.layout import Layout, TaskDefinition
from grader.submission.sources import Source, Submission, plain_stem
from grader.syntax import reachable
from grader.values.kinds import MAX_OUTPUT

# Functions that need a person or a screen are replaced. Each value is a function's body.
IGNORED = """
    keyboard pause dbstop dbclear waitforbuttonpress uiwait waitfor clc home more diary echo beep cd
    figure clf cla close shg drawnow gcf gca axes subplot tiledlayout nexttile hold grid box axis
    plot plot3 fplot ezplot scatter scatter3 stem stairs bar histogram errorbar line area fill
    semilogx semilogy loglog surf mesh contour image imagesc imshow spy colorbar colormap xline
    yline title sgtitle subtitle xlabel ylabel zlabel legend text xlim ylim zlim xticks yticks set
    print saveas savefig exportgraphics waitbar msgbox
""".split()  # noqa: SIM905

REPLACED = {
    **dict.fromkeys(IGNORED, "varargout = cell(1, nargout);"),
    **{
        name: f"error('{name}() was called, but nobody is there to type');"
        for name in ("input", "inputdlg", "kbhit", "menu", "ginput")
    },
    **{name: f"error('{name} was called');" for name in ("exit", "quit")},
    # Formatting matrices is slow: once nothing more is kept, it must not use up the time limit.
    **{
        name: f"""
            global labgrader_shown
            labgrader_shown = sum(labgrader_shown) + numel(varargin{{1}});
            if nargout || labgrader_shown - numel(varargin{{1}}) < {MAX_OUTPUT}
              [varargout{{1:nargout}}] = builtin('{name}', varargin{{:}});
            end"""
        for name in ("disp", "display")
    },
}

# Octave's error messages call these. Its own start another program, or depend on the machine.
ALWAYS_REPLACED = {
    "__makeinfo__": "varargout = {varargin{1}, 0};",
    "pkg": "varargout = {{}, {'not installed'}};",
    "print_usage": """
        if nargin == 0
          varargin = {dbstack()(2).name};
        end
        error('Octave:invalid-fun-call', 'Invalid call to %s', varargin{1});""",
}


def _replacement(name: str, body: str) -> str:
    return f"function varargout = {name}(varargin)\n{body}\nend\n"


class Unit(NamedTuple):
    """One of the student's files as Octave sees it."""

    source: Source
    text: str
    lines: list[int]
    """For each line of `text`, its number in `source`."""
    functions: list[MatlabFunction]
    calls: set[str]


class MatlabProgram:
    def __init__(
        self,
        submission: Submission,
        layout: Layout,
        interface: Interface,
        replaced: Collection[str] = (),
    ) -> None:
        """Local copies of the `replaced` tasks are left out, so that calls reach stand-ins."""
        self._interface = interface
        self._given = {name[:-2]: texts[-1] for name, texts in interface.given.items()}
        self.units = {
            task: _task_unit(submission.sources[chosen.path], chosen, layout, replaced)
            for task, chosen in layout.definitions.items()
        }
        sources = _helper_sources(submission, layout, {*interface.files, *self._given})

        def calls(name: str) -> set[str]:
            if name in sources:
                self.units[name] = _helper_unit(sources[name])
            return self.units[name].calls if name in self.units else set()

        self._names = reachable(layout.definitions, calls)
        self.helpers = sorted(self._names & sources.keys())

    def tasks_called_by(self, task: str) -> list[str]:
        names = reachable([task], self._names_used_by)
        return [other for other in self._interface.files if other in names and other != task]

    def _names_used_by(self, name: str) -> set[str]:
        unit = self.units.get(name)
        return unit.calls | {function.name for function in unit.functions} if unit else set()

    def has_local_copy(self, tasks: Collection[str]) -> bool:
        return any(
            each.name in tasks for unit in self.units.values() for each in unit.functions[1:]
        )

    def takes_more_than(self, task: str, inputs: int, outputs: int) -> bool:
        own = self.units[task].functions[0] if task in self.units else None
        return bool(own and (len(own.parameters or ()) > inputs or len(own.outputs) > outputs))

    def outputs_to_ask(self, task: str, due: int) -> int:
        """A function that has too few is judged by those it has, as a short tuple is in Python."""
        declared = self.units[task].functions[0].outputs
        return due if "varargout" in declared else min(len(declared) or due, due)

    def files(self, stand_ins: Mapping[str, str]) -> dict[str, str]:
        bodies = ALWAYS_REPLACED | {n: REPLACED[n] for n in self._names & REPLACED.keys()}
        ours = {name: _replacement(name, body) for name, body in bodies.items()}
        ours |= self._given | dict(stand_ins)
        files = {f"course/{name}.m": text for name, text in ours.items()}
        for name, unit in self.units.items():
            if name in self.helpers:
                files[f"student/private/{name}.m"] = unit.text
            elif name not in ours:
                files[f"student/{name}.m"] = unit.text
        return files


def _task_unit(
    source: Source, chosen: TaskDefinition, layout: Layout, replaced: Collection[str]
) -> Unit:
    """The task's function comes first, as Octave wants. Other tasks have files of their own."""
    tasks = {other.function for other in layout.definitions.values() if other.path == chosen.path}
    local = {
        name: function
        for name, function in parse(source.text).functions.items()
        if name == chosen.function or name not in (*tasks, *replaced)
    }
    names = reachable([chosen.function], lambda name: local[name].calls if name in local else ())
    functions = [local[name] for name in local if name in names]
    functions.sort(key=lambda function: function.name != chosen.function)
    text = "".join(f"{function.text}\n" for function in functions)
    lines = [each.line + index for each in functions for index in range(each.text.count("\n") + 1)]
    return Unit(source, text, lines, functions, names - local.keys())


def _helper_unit(source: Source) -> Unit:
    parsed = parse(source.text)
    functions = list(parsed.functions.values())
    calls = called_names(parsed.strays, set()).union(*(each.calls for each in functions))
    lines = list(range(1, source.text.count("\n") + 2))
    return Unit(source, source.text + "\n", lines, functions, calls - parsed.functions.keys())


def _helper_sources(submission: Submission, layout: Layout, taken: set[str]) -> dict[str, Source]:
    """By the name that calls them. Of two with one name, the one beside the tasks wins."""
    folders = {chosen.path.rpartition("/")[0] for chosen in layout.definitions.values()}
    paths = sorted(submission.sources, key=lambda p: (p.rpartition("/")[0] not in folders, len(p)))
    sources: dict[str, Source] = {}
    for path in paths:
        if not path.rpartition("/")[0].rpartition("/")[2].startswith(("@", "+")):
            source = submission.sources[path]
            # A platform may have turned `myMean.m` into `myMean-1.m`.
            own = [
                name for name in parse(source.text).functions if name.lower() == plain_stem(path)
            ]
            for name in (path.rpartition("/")[2][:-2], *own):
                if is_name(name) and name not in taken:
                    sources.setdefault(name, source)
    return sources
