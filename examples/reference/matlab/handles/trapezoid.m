function area = trapezoid(f, a, b, n)
% The trapezoidal rule with n equal steps. f takes an array.
    y = f(linspace(a, b, n + 1));
    area = (b - a) / n * (sum(y) - (y(1) + y(end)) / 2);
end
