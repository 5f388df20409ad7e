function y = polynomial(x, w)
% Given: the model's predictions w(1) + w(2)*x + ... + w(M+1)*x^M, in the shape of x.
% Do not change this file.
%
% x: an N-by-1 column, or a number
% w: (M+1)-by-1 weights

    y = 0 * x;
    for k = numel(w):-1:1
        y = y .* x + w(k);
    end
end
