function found = violations(lab)
% The breaches of the zero-point rule, each as a line of text.

    found = {};
    for k = 1:numel(lab.tasks)
        file = [lab.tasks{k}.name, '.m'];
        if isfile(file)
            code = labgrader.tokens(fileread(file));
            found = [found, renamings(file, code, lab.tasks{k}), strays(file, code)];
        end
    end
    for k = 1:numel(lab.given)
        given = lab.given{k};
        if isfile(given.name)
            own = essence(fileread(given.name));
            if ~any(cellfun(@(text) isequal(essence(text), own), given.versions))
                found{end + 1} = [given.name, ': a given file was changed: restore it'];
            end
        end
    end
end

function found = renamings(file, code, task)
    found = {};
    starts = find(strcmp(code.text, 'function') & code.is_word);
    if isempty(starts) || code.depth(end) ~= 0
        return
    end
    [names, parameters] = arrayfun(@(start) header(code, start), starts, 'UniformOutput', false);
    meant = [find(ismember(names, task.names)), 1];
    place = sprintf('%s, line %d: ', file, code.line(starts(meant(1))));
    if ~ismember(names{meant(1)}, task.names)
        found{end + 1} = [place, 'the function ', task.name, ' was renamed to ', names{1}];
    end
    own = parameters{meant(1)};
    count = numel(task.parameters);
    may_have_more = any(ismember(code.text, {'varargin', 'nargin', 'exist', 'arguments'})) ...
        || any(strcmp(code.text, '=') & code.depth > 0);
    if numel(own) < count || (numel(own) > count && ~may_have_more) ...
            || ~all(cellfun(@ismember, reshape(own(1:count), [], 1), task.parameters(:)))
        wanted = cellfun(@(each) each{1}, task.parameters, 'UniformOutput', false);
        found{end + 1} = sprintf('%sthe parameters of %s must be (%s), not (%s)', ...
            place, task.name, strjoin(wanted, ', '), strjoin(own, ', '));
    end
end

function [name, parameters] = header(code, start)
    text = code.text(start:end);
    depth = code.depth(start:end);
    last = find(ismember(text, {newline(), ';', ',', ')'}) & depth == 0, 1);
    text = text(1:last);
    equals = [find(strcmp(text, '=') & depth(1:last) == 0), 1];
    name = text{min(equals(1) + 1, end)};
    follows_opener = [false, ismember(text(1:end - 1), {'(', ','})];
    parameters = text(follows_opener & (1:last) > equals(1) & depth(1:last) == 1);
end

function found = strays(file, code)
% Either every function of a file has its end, or none has. Then only the top can be outside.
    is_keyword = code.is_word & code.depth == 0;
    is_function = is_keyword & strcmp(code.text, 'function');
    is_arguments = strcmp(code.text, 'arguments') & strcmp([code.text(2:end), {''}], newline());
    opens = is_function | is_keyword & (is_arguments | ismember(code.text, ...
        {'if', 'for', 'parfor', 'while', 'switch', 'try', 'do', 'unwind_protect'}));
    level = cumsum(opens - (is_keyword & ismember(code.text, closers())));
    is_outside = cumsum(is_function) == 0;
    if level(end) == 0 && all(level >= 0) && code.depth(end) == 0
        is_outside = is_outside | ([0, level(1:end - 1)] == 0 & ~is_function);
    end
    is_stray = is_outside & ~ismember(code.text, {newline(), ';', ',', '1'}) & any(is_function);
    found = arrayfun(@(line) sprintf(['%s, line %d: this statement stands outside the ', ...
        'functions: remove it, or move it into one'], file, line), ...
        unique(code.line(is_stray)), 'UniformOutput', false);
    found = reshape(found, 1, []);
end

function text = essence(text)
% Without what never counts: comments, layout and semicolons.
    code = labgrader.tokens(text);
    is_layout = ismember(code.text, [{newline(), ';', ','}, closers()]) & code.depth == 0;
    text = code.text(~is_layout);
end

function words = closers()
    words = {'end', 'endif', 'endfor', 'endparfor', 'endwhile', 'endswitch', 'endfunction', ...
        'until', 'end_try_catch', 'end_unwind_protect', 'endarguments'};
end
