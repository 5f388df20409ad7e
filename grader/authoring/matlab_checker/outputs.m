function values = outputs(task, count, inputs)
% Calls a task, and drops what it prints. In a file of its own, no local function hides the task.

    names = sprintf('output%d ', 1:count);
    evalc(['[', names, '] = feval(task, inputs{:}); values = {', names, '};']);
end
