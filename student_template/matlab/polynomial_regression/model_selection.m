function [w, trainErr, valErr] = model_selection(xTrain, yTrain, xVal, yVal, Mvalues)
% Task 5: fits each degree on the training data, and keeps the one with the least validation error.
%
% xTrain, yTrain, xVal, yVal: columns
% Mvalues: a row of degrees, of any length and in any order
% w, trainErr, valErr: the weights and the two errors of the chosen model

    % ---- Your code goes below this line.
    error('lab:notWritten', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
