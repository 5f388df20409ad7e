function [calls, words] = uses(task, given)
% What a task's file and the student's files that it reaches make use of. words has every name in
% them. calls leaves out their own variables and functions, and has 'loops' if there is a loop.

    calls = {};
    words = {task};
    files = setdiff(regexprep(names_of_files(), '\.m$', ''), ...
        cellfun(@(each) each.name(1:end - 2), given, 'UniformOutput', false));
    waiting = intersect(files, words);
    while ~isempty(waiting)
        code = labgrader.tokens(fileread([waiting{1}, '.m']));
        files = setdiff(files, waiting(1));
        found = code.text(code.is_word);
        words = union(words, found);
        if any(ismember(found, {'for', 'parfor', 'while', 'do'}))
            calls{end + 1} = 'loops';
        end
        if any(strcmp(code.text, '\'))
            calls{end + 1} = 'mldivide';
        end
        used = setdiff(found, [own_names(code), {'loops'}]);
        calls = [calls, used(:)'];
        waiting = intersect(files, words);
    end
end

function names = names_of_files()
    listing = dir('*.m');
    names = {listing.name};
end

function names = own_names(code)
% The names in the functions' first lines, and those that stand before an = sign.
    names = {};
    ends = find(ismember(code.text, {newline(), ';', ','}) & code.depth == 0);
    starts = [1, ends(1:end - 1) + 1];
    for k = 1:numel(ends)
        statement = code.text(starts(k):ends(k));
        equals = find(strcmp(statement, '='), 1);
        if strcmp(statement{1}, 'function')
            names = [names, statement];
        elseif ~isempty(equals) && ismember(statement{1}, {'[', 'for'})
            names = [names, statement(2:equals)];
        elseif ~isempty(equals)
            names = [names, statement(1)];
        end
    end
end
