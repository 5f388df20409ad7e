function [w, trainErr, valErr, lambda] = regularized_model_selection(xTrain, yTrain, xVal, yVal, M, lambdas)
% Task 6: fits each lambda on the training data, and keeps the one with the least validation error.
%
% xTrain, yTrain, xVal, yVal: columns
% M: the degree
% lambdas: a row of positive numbers, of any length and in any order
% w, trainErr, valErr, lambda: the weights, the two errors and the penalty of the chosen model

    % ---- Your code goes below this line.
    error('lab:notWritten', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
