function runs = check()
% Runs the lab's public cases, says which function to fix first, and warns of the zero-point rule.
% runs has a field for each task, which tells whether its function returned on every case.

    lab = labgrader.cases();
    kit = fileparts(fileparts(mfilename('fullpath')));
    folder = cd(kit);
    warnings = warning('off', 'all');
    restoring = onCleanup(@() restore(folder, warnings));

    verdicts = cell(size(lab.tasks));
    width = max(cellfun(@(task) numel(task.name), lab.tasks));
    for k = 1:numel(lab.tasks)
        % The name comes first, so that an endless loop can be told by the last line.
        fprintf('  %-*s', width, lab.tasks{k}.name);
        verdict = labgrader.verdict(lab.tasks{k}, lab.given);
        verdicts{k} = blocked_by(verdict, lab.tasks{k}, [verdicts{1:k - 1}]);
        fprintf('  %-9s %g / %g\n', verdicts{k}.status, ...
            rounded(verdict.score), rounded(lab.tasks{k}.points));
    end
    verdicts = [verdicts{:}];
    violations = {};
    if lab.has_zero_rule
        violations = labgrader.violations(lab);
    end
    report(lab, verdicts, violations);
    if nargout > 0
        runs = cell2struct({verdicts.returns}, {verdicts.name}, 2);
    end
end

function restore(folder, warnings)
    cd(folder);
    warning(warnings);
end

function verdict = blocked_by(verdict, task, earlier)
% A task that fails while it calls a failing one is blocked, until that one is mended.
    for other = earlier
        is_called = ismember(other.name, task.needs) && ismember(other.name, verdict.uses);
        if is_called && fails(verdict) && fails(other)
            verdict.status = 'blocked';
        end
    end
end

function answer = fails(verdict)
    answer = ~ismember(verdict.status, {'passed', 'unchecked'});
end

function report(lab, verdicts, violations)
    earned = rounded(sum([verdicts.score]));
    fprintf('\n%s: %g / %g on the public cases\n', ...
        lab.title, earned * isempty(violations), rounded(lab.points));
    if ~isempty(violations)
        fprintf(['The zero-point rule applies: a changed name, or code outside the marked ', ...
            'places, gets 0.\nWithout it the work earns %g.\n'], earned);
        fprintf('  %s\n', violations{:});
    end
    statuses = {verdicts.status};
    is_unchecked = strcmp(statuses, 'unchecked');
    if any(is_unchecked)
        fprintf('Not counted, since only `grader check` can judge the values: %s.\n', ...
            strjoin({verdicts(is_unchecked).name}, ', '));
    end
    first = [find(ismember(statuses, {'wrong', 'error'})), find(strcmp(statuses, 'missing'))];
    if ~isempty(first)
        fprintf('Start with %s.\n', verdicts(first(1)).name);
        fprintf('  %s\n', verdicts(first(1)).lines{:});
    elseif isempty(violations) && ~any(is_unchecked)
        fprintf('Every task passes its public cases. Grading adds hidden cases of the same kinds.\n');
    end
    fprintf('\n');
end

function points = rounded(points)
    points = round(100 * points + 1e-9) / 100;
end
