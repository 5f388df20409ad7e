function labgrader_driver()
% The Octave worker's loop; messages.py is the other end.
% A request is ten digits that give its length, then a call of one of the functions below.
% A reply is one marked line of fields. Both are ASCII, which no system's text mode alters.
  if ~exist('mean', 'file')
    error('Without its library, Octave would fail right code.');
  end
  warning('off', 'all');
  crash_dumps_octave_core(false);
  sighup_dumps_octave_core(false);
  sigterm_dumps_octave_core(false);
  % A missing semicolon then costs no time.
  silent_functions(true);
  reply(base64_encode(uint8(OCTAVE_VERSION)));
  while true
    % Not fgetl, which waits for the letter after the line.
    count = str2double(fread(stdin, [1, 10], '*char'));
    if isnan(count)
      return
    end
    eval(fread(stdin, [1, count], '*char'));
  end
end

function reply(line)
  fputs(stdout, ["\n@labgrader ", line, "\n"]);
  fflush(stdout);
end

% Writes the files, and tells which helpers it left out because Octave has them built in.
function install(paths, texts, helpers)
  __mkdir__('course');
  __mkdir__('student');
  __mkdir__('student/private');
  is_built_in = cellfun(@(name) exist(name, 'builtin') ~= 0, helpers);
  for name = helpers(is_built_in)
    is_kept = ~strcmp(paths, ['student/private/', name{1}, '.m']);
    paths = paths(is_kept);
    texts = texts(is_kept);
  end
  cellfun(@write, paths, texts);
  addpath([pwd(), '/student'], [pwd(), '/course']);
  reply(sprintf('%d', is_built_in));
end

% Puts right versions of tasks ahead of the student's. Octave may not notice a file that changes.
function stand_in(tasks, texts)
  folder = tempname(getenv('TMPDIR'));
  __mkdir__(folder);
  for index = 1:numel(tasks)
    write([folder, '/', tasks{index}, '.m'], texts{index});
  end
  addpath(folder);
  clear('-functions', tasks{:});
  reply('');
end

function write(path, text)
  file = fopen(path, 'w');
  fwrite(file, text);
  fclose(file);
end

% One reply for each call: what it printed, then its values or its error.
function call(task, count, calls)
  for inputs = calls
    % The same code gets the same grade, whatever ran before it.
    rand('state', 0);
    randn('state', 0);
    global labgrader_shown
    labgrader_shown = 0;
    printed = evalc('fields = attempt(task, count, inputs{1});');
    reply([encoded(printed), fields]);
  end
end

function fields = attempt(task, count, inputs)
  try
    fields = ' values';
    for value = invoke(task, count, inputs)
      fields = [fields, ' ', described(value{1})];
    end
  catch problem
    fields = [' error ', encoded(problem.identifier), ' ', encoded(problem.message)];
    for frame = problem.stack(1:min(end, 40))(:)'
      fields = [fields, sprintf(' %s:%d', encoded(frame.file), frame.line)];
    end
  end
end

% Apart, so that a student's `evalin` or `assignin` finds nothing to spoil.
function outputs = invoke(task, count, inputs)
  % Not [outputs{1:count}], where Octave 10 lets an output that was never set pass unnoticed.
  names = sprintf('output%d ', 1:count);
  eval(['[', names, '] = feval(task, inputs{:}); outputs = {', names, '};']);
end

% A handle with values bound after its own arguments.
function handle = bound(unbound, values)
  handle = @(varargin) unbound(varargin{:}, values{:});
end

% Members are described in turn, and encoded whole so that they can nest.
function field = members(values)
  fields = cellfun(@(value) [described(value), ' '], values(:)', 'UniformOutput', false);
  field = base64_encode(uint8([fields{:}]));
end

function field = described(value)
  if ischar(value) && rows(value) <= 1
    field = ['text:', base64_encode(uint8(value(1:min(end, 1e5))))];
  elseif iscell(value) && numel(value) <= 1e5
    field = ['cell:', members(value)];
  elseif isstruct(value) && isscalar(value)
    field = ['struct:', members(fieldnames(value)), ':', members(struct2cell(value))];
  elseif ~(isnumeric(value) || islogical(value)) || isobject(value)
    field = ['other:', encoded(class(value))];
  elseif numel(value) > 2e6
    field = ['huge:', sprintf('%dx', size(value))];
  elseif iscomplex(value)
    parts = [real(value(:)), imag(value(:))].';
    field = ['complex:', sprintf('%dx', size(value)), ':', base64_encode(double(full(parts)))];
  else
    field = ['real:', sprintf('%dx', size(value)), ':', base64_encode(double(full(value)))];
  end
end

function field = encoded(text)
  field = base64_encode(uint8(text(1:min(end, 2001))));
end
