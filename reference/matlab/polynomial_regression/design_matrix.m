function Phi = design_matrix(xTrain, M)
% Task 2: the matrix of features, whose columns hold x^0, x^1, ..., x^M.
%
% xTrain: an N-by-1 column
% M: the degree, 0 or more
% Phi: N-by-(M+1)

    Phi = xTrain(:) .^ (0:M);
end
