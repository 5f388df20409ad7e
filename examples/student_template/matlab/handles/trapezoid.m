function area = trapezoid(f, a, b, n)
% The trapezoidal rule with n equal steps. f takes an array.

    % ---- Your code goes below this line.
    error('lab:notWritten', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
