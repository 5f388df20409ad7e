function [w, err] = regularized_least_squares(xTrain, yTrain, M, lambda)
% Task 4: fitting a polynomial with a penalty on its weights.
%
% xTrain, yTrain: N-by-1 columns; N may be less than M+1
% M: the degree
% lambda: a positive number, which penalises every weight, w(1) too
% w: the (M+1)-by-1 weights
% err: their plain mean squared error on the training data

    % ---- Your code goes below this line.
    error('lab:notWritten', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
