function [w, err] = least_squares(xTrain, yTrain, M)
% Task 3: fitting a polynomial. w solves the normal equations of the handout.
%
% xTrain, yTrain: N-by-1 columns, with N >= M+1
% M: the degree
% w: the (M+1)-by-1 weights
% err: their mean squared error on the training data

    % ---- Your code goes below this line.
    error('lab:notWritten', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
