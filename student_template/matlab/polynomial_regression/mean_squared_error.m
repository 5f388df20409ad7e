function err = mean_squared_error(x, y, w)
% Task 1: the error of a model, E(w) = (1/N) * sum of (y - polynomial(x, w))^2.
%
% x, y: N-by-1 columns
% w: (M+1)-by-1 weights, in ascending powers
% err: a number

    % ---- Your code goes below this line.
    error('lab:notWritten', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
