function totals = rainfall()
% The running total of the second column of rain.txt.

    % ---- Your code goes below this line.
    error('lab:notWritten', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
