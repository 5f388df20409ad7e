function problem = mismatch(found, expected)
% The first thing that is wrong with a cell array of values, or '' if nothing is.
% Each expected value is a struct with its kind, its name, and what is needed to judge that kind.

    problem = '';
    for k = 1:numel(expected)
        problem = of_one(found{k}, expected{k});
        if ~isempty(problem)
            return
        end
    end
end

function problem = of_one(found, expected)
    is_numbers = isnumeric(found) || islogical(found);
    problem = '';
    switch expected.kind
        case 'numbers'
            has_size = any(cellfun(@(each) isequal(size(found), each), expected.sizes));
            if ~is_numbers || ~has_size
                problem = unlike(found, expected, ['a ', labgrader.described(expected.value)]);
            else
                problem = of_numbers(double(full(found)), expected);
            end
        case 'text'
            is_empty = ischar(found) && isempty(found) && isempty(expected.value);
            if ~is_empty && ~(ischar(found) && strcmp(found, expected.value))
                problem = sprintf('%s should be ''%s''.', expected.name, expected.value);
            end
        case 'cells'
            if is_numbers && ~isscalar(found)
                found = num2cell(found, 2);
            end
            if ~iscell(found) || numel(found) ~= numel(expected.members)
                due = sprintf('a cell array of %d values', numel(expected.members));
                problem = unlike(found, expected, due);
            else
                problem = labgrader.mismatch(found, expected.members);
            end
        case 'struct'
            if ~isstruct(found) || ~isscalar(found) ...
                    || ~isempty(setxor(fieldnames(found), expected.fields))
                due = ['a struct with just the fields ', strjoin(expected.fields, ', ')];
                problem = unlike(found, expected, due);
            else
                values = cellfun(@(name) found.(name), expected.fields, 'UniformOutput', false);
                problem = labgrader.mismatch(values, expected.members);
            end
    end
end

function problem = unlike(found, expected, due)
    problem = sprintf('%s is a %s, but should be %s.', ...
        expected.name, labgrader.described(found), due);
end

function problem = of_numbers(found, expected)
    problem = '';
    found = found(:);
    due = double(expected.value(:));
    distance = abs(found - due);
    distance(isnan(distance)) = Inf;
    distance(found == due | (isnan(found) & isnan(due))) = 0;
    is_off = distance > expected.allowed(:) | (expected.is_real & imag(found) ~= 0);
    if ~any(is_off)
        return
    end
    distance(~is_off) = -1;
    [~, worst] = max(distance);
    name = expected.name;
    share = '';
    if numel(due) > 1
        position = sprintf('%d', worst);
        if ismatrix(expected.value) && ~isvector(expected.value)
            [row, column] = ind2sub(size(expected.value), worst);
            position = sprintf('%d, %d', row, column);
        end
        name = sprintf('%s(%s)', name, position);
        share = sprintf('; %d of %d values are off', sum(is_off), numel(due));
    end
    digits = 6 + 6 * (distance(worst) <= 1e-4 * abs(due(worst)));
    problem = sprintf('%s is %s, but should be %s%s.', ...
        name, num2str(found(worst), digits), num2str(due(worst), digits), share);
end
