function values = inputs(task, number)
% The inputs of one of a task's public cases, as a cell array.

    lab = labgrader.cases();
    is_meant = cellfun(@(each) strcmp(each.name, task), lab.tasks);
    if ~any(is_meant)
        error('There is no task named %s.', task);
    end
    values = lab.tasks{is_meant}.cases{number}.inputs;
end
