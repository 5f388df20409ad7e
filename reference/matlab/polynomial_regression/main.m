function main()
% Given: checks your functions on the public cases, then draws the lab's experiments with them.
% Run it by typing main in the kit's folder. Do not change this file.

    [few, many, validation] = observations();
    degrees = 0:7;
    lambdas = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300];
    runs = labgrader.check();
    experiments = {
        'Degrees 0 to 7 on 8 points', 'least_squares', @() every_degree(few, validation, degrees)
        'Degrees 0 to 7 on 50 points', 'least_squares', @() every_degree(many, validation, degrees)
        'The chosen degree on 50 points', 'model_selection', ...
            @() best_degree(many, validation, degrees)
        'The chosen lambda at degree 7', 'regularized_model_selection', ...
            @() best_lambda(few, validation, lambdas)
    };
    if in_octave() && isempty(available_graphics_toolkits())
        fprintf('No figures: this Octave cannot draw. Start it as octave, or install gnuplot.\n');
        return
    end
    for k = 1:size(experiments, 1)
        [name, task, experiment] = experiments{k, :};
        if runs.(task)
            show(name, experiment);
        else
            fprintf('Skipped ''%s'': finish %s first.\n', name, task);
        end
    end
end

function show(name, experiment)
% Without a display, the figure is saved in the folder figures.
    if in_octave()
        has_display = ispc() || ismac() || ~isempty([getenv('DISPLAY'), getenv('WAYLAND_DISPLAY')]);
    else
        has_display = usejava('desktop');
    end
    visibility = {'off', 'on'};
    window = figure('Name', name, 'Visible', visibility{1 + has_display});
    try
        experiment();
        if ~has_display
            folder = fullfile(fileparts(mfilename('fullpath')), 'figures');
            file = [strrep(lower(name), ' ', '_'), '.png'];
            [~, ~] = mkdir(folder);
            print(window, '-dpng', fullfile(folder, file));
            close(window);
            fprintf('Saved %s\n', fullfile('figures', file));
        end
    catch problem
        close(window);
        fprintf('Skipped ''%s'': %s\n', name, problem.message);
    end
end

function every_degree(training, validation, degrees)
    set(gcf(), 'Position', [50, 50, 1200, 600], 'PaperPositionMode', 'auto');
    for k = 1:numel(degrees)
        [w, err] = least_squares(training.x, training.y, degrees(k));
        subplot(2, 4, k);
        draw(training, validation, w, sprintf('M = %d, training error %.3f', degrees(k), err));
    end
end

function best_degree(training, validation, degrees)
    [w, trainErr, valErr] = model_selection( ...
        training.x, training.y, validation.x, validation.y, degrees);
    draw_chosen(training, validation, w, sprintf('M = %d', numel(w) - 1), trainErr, valErr);
end

function best_lambda(training, validation, lambdas)
    [w, trainErr, valErr, lambda] = regularized_model_selection( ...
        training.x, training.y, validation.x, validation.y, 7, lambdas);
    draw_chosen(training, validation, w, sprintf('\\lambda = %g', lambda), trainErr, valErr);
end

function draw_chosen(training, validation, w, choice, trainErr, valErr)
    draw(training, validation, w, ...
        sprintf('%s, training error %.3f, validation error %.3f', choice, trainErr, valErr));
    legend('training data', 'validation data', 'sin(2\pix)', 'model', 'Location', 'southwest');
end

function draw(training, validation, w, heading)
    x = linspace(0, 1, 301)';
    plot(training.x, training.y, 'bo', validation.x, validation.y, 'ro', ...
        x, sin(2 * pi * x), 'g-', x, polynomial(x, w), 'r-', 'MarkerSize', 4);
    axis([0, 1, -2, 2]);
    title(heading);
end

function answer = in_octave()
    answer = exist('OCTAVE_VERSION', 'builtin') ~= 0;
end

function [few, many, validation] = observations()
% y = sin(2*pi*x) + noise. Stored, since MATLAB and Octave draw different random numbers.
    few.x = [0.098, 0.191, 0.348, 0.454, 0.577, 0.666, 0.848, 0.900]';
    few.y = [0.450, 0.457, 0.622, 0.467, -0.367, -1.209, -0.630, -0.612]';
    many.x = [0.009, 0.024, 0.051, 0.069, 0.089, 0.108, 0.126, 0.151, 0.168, 0.187, 0.211, ...
        0.230, 0.246, 0.270, 0.286, 0.313, 0.334, 0.350, 0.374, 0.385, 0.410, 0.425, ...
        0.449, 0.465, 0.486, 0.511, 0.527, 0.545, 0.567, 0.588, 0.610, 0.626, 0.652, ...
        0.670, 0.690, 0.709, 0.734, 0.751, 0.766, 0.792, 0.816, 0.830, 0.855, 0.868, ...
        0.891, 0.909, 0.929, 0.953, 0.970, 0.995]';
    many.y = [-0.191, 0.178, 0.613, 0.307, 0.418, 0.605, 0.844, 1.198, 0.679, 1.076, 1.036, ...
        0.435, 0.874, 0.952, 0.962, 1.019, 0.251, 0.823, 0.508, 0.230, 0.693, 0.676, ...
        0.118, 0.470, -0.024, -0.050, -0.497, 0.195, -1.204, -0.554, -0.427, -1.323, ...
        -0.872, -0.899, -0.683, -0.592, -1.116, -1.415, -0.585, -0.599, -1.055, -0.771, ...
        -0.677, -0.567, -0.572, -0.118, -0.951, 0.023, -0.071, -0.094]';
    validation.x = [0.027, 0.081, 0.119, 0.175, 0.237, 0.287, 0.314, 0.366, 0.412, 0.473, 0.511, ...
        0.574, 0.629, 0.668, 0.730, 0.778, 0.811, 0.877, 0.918, 0.972]';
    validation.y = [0.461, 0.158, 0.323, 0.830, 1.442, 1.044, 0.614, 0.531, 0.715, 0.119, -0.299, ...
        -0.516, -0.503, -0.278, -1.366, -1.173, -1.169, -1.425, -0.771, -0.479]';
end
