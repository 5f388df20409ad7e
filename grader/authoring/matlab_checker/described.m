function text = described(value)
% Such as '3x1 double'.

    sizes = sprintf('%dx', size(value));
    text = [sizes(1:end - 1), ' ', class(value)];
end
