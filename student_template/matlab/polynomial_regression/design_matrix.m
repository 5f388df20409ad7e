function Phi = design_matrix(xTrain, M)
% Task 2: the matrix of features, whose columns hold x^0, x^1, ..., x^M.
%
% xTrain: an N-by-1 column
% M: the degree, 0 or more
% Phi: N-by-(M+1)

    % ---- Your code goes below this line.
    error('lab:notWritten', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
