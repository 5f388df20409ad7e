"""What replaces the functions that need a person or a screen. Each value is a function's body."""

IGNORED = """
    keyboard pause dbstop dbclear waitforbuttonpress uiwait waitfor clc home more diary echo beep cd
    figure clf cla close shg drawnow gcf gca axes subplot tiledlayout nexttile hold grid box axis
    plot plot3 fplot ezplot scatter scatter3 stem stairs bar histogram errorbar line area fill
    semilogx semilogy loglog surf mesh contour image imagesc imshow spy colorbar colormap xline
    yline title sgtitle subtitle xlabel ylabel zlabel legend text xlim ylim zlim xticks yticks set
    print saveas savefig exportgraphics waitbar msgbox
""".split()  # noqa: SIM905

BODIES = {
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
            if nargout || labgrader_shown - numel(varargin{{1}}) < 2000
              [varargout{{1:nargout}}] = builtin('{name}', varargin{{:}});
            end"""
        for name in ("disp", "display")
    },
}

# Octave's error messages call these. Its own start another program, or depend on the machine.
ALWAYS = {
    "__makeinfo__": "varargout = {varargin{1}, 0};",
    "pkg": "varargout = {{}, {'not installed'}};",
    "print_usage": """
        if nargin == 0
          varargin = {dbstack()(2).name};
        end
        error('Octave:invalid-fun-call', 'Invalid call to %s', varargin{1});""",
}


def replacement(name: str, body: str) -> str:
    return f"function varargout = {name}(varargin)\n{body}\nend\n"
