function totals = rainfall()
% The running total of the second column of rain.txt.
    data = load('rain.txt');
    totals = cumsum(data(:, 2));
end
