function verdict = verdict(task, given)
% One task's status and score, and the lines that explain its first failing case.

    [uses, words] = labgrader.uses(task.name, given);
    verdict = struct('name', task.name, 'status', 'passed', 'score', 0, 'returns', true, ...
        'lines', {{}}, 'uses', {words});
    if ~isfile([task.name, '.m'])
        verdict = failed(verdict, 'missing', {sprintf('There is no file %s.m.', task.name)});
        verdict.returns = false;
        return
    end
    is_kept = true(size(task.shares));
    for k = 1:numel(task.cases)
        [status, problem] = tried(task, task.cases{k});
        verdict.returns = verdict.returns && ismember(status, {'passed', 'wrong'});
        if strcmp(status, 'missing')
            verdict = failed(verdict, status, {problem});
        elseif ~strcmp(status, 'passed')
            again = sprintf('To run this case: in = labgrader.inputs(''%s'', %d); %s(in{:})', ...
                task.name, k, task.name);
            verdict = failed(verdict, status, {call_of(task, task.cases{k}), problem, again});
        end
        is_kept(task.cases{k}.group) = is_kept(task.cases{k}.group) && strcmp(status, 'passed');
    end
    breaches = [strcat({'It must not use '}, intersect(task.forbid(:)', uses), '.'), ...
        strcat({'It must use '}, setdiff(task.require(:)', uses), '.')];
    if verdict.returns && ~isempty(breaches)
        verdict.status = 'wrong';
        verdict.lines = breaches;
    elseif task.is_judged
        verdict.score = sum(task.shares(is_kept));
    elseif all(is_kept)
        verdict.status = 'unchecked';
    end
end

function verdict = failed(verdict, status, lines)
% Only the first failure is kept.
    if strcmp(verdict.status, 'passed')
        verdict.status = status;
        verdict.lines = lines;
    end
end

function [status, problem] = tried(task, example)
    count = numel(example.expected);
    status = 'wrong';
    try
        declared = nargout(task.name);
        if declared > 0 && declared < count
            problem = sprintf('It has %d outputs, but %d are due.', declared, count);
            return
        end
        outputs = labgrader.outputs(task.name, count, example.inputs);
    catch failure
        [status, problem] = explained(failure);
        return
    end
    problem = labgrader.mismatch(outputs, example.expected);
    if isempty(problem)
        status = 'passed';
    end
end

function [status, problem] = explained(failure)
    if strcmp(failure.identifier, 'lab:notWritten')
        status = 'missing';
        problem = 'It is not written yet.';
        return
    end
    status = 'error';
    problem = strtrim(failure.message);
    for frame = failure.stack(:)'
        [folder, name] = fileparts(frame.file);
        if ~isempty(strfind(folder, '+labgrader'))
            return
        elseif isfile([name, '.m']) && frame.line > 0
            problem = sprintf('%s.m, line %d: %s', name, frame.line, problem);
            return
        end
    end
end

function text = call_of(task, example)
    inputs = cellfun(@briefly, example.inputs, 'UniformOutput', false);
    text = sprintf('%s(%s)', task.name, strjoin(inputs, ', '));
end

function text = briefly(value)
    if (isnumeric(value) || islogical(value)) && ismatrix(value) && numel(value) <= 6
        text = mat2str(full(value), 6);
    else
        text = ['<', labgrader.described(value), '>'];
    end
end
