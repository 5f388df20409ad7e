function code = tokens(text)
% Code as its words, strings and signs, without comments. The fields are rows of one length:
% text, line, depth (of brackets), and is_word, which is false for the names of fields.

    text(text > 127) = ' ';
    text = [regexprep(text, '\r\n?', '\n'), newline()];
    [found, starts] = regexp(text, strjoin({
        '^[ \t]*[%#]\{[ \t]*$[\s\S]*?^[ \t]*[%#]\}[ \t]*$'
        '[%#][^\n]*'
        '\.\.\.[^\n]*\n'
        '(?<![\w)\]}.''"])''[^''\n]*(?:''''[^''\n]*)*'''
        '"[^"\n]*"'
        '\w+|[=~!<>]=|\.[*/\\^]|\n|\S'
    }', '|'), 'match', 'start', 'lineanchors');
    is_code = cellfun(@isempty, regexp(found, '^([ \t]*[%#]|\.\.\.)', 'once'));
    code.text = found(is_code);
    lines = 1 + cumsum([0, text == newline()]);
    code.line = lines(starts(is_code));
    code.depth = cumsum(ismember(code.text, {'(', '[', '{'}) - ismember(code.text, {')', ']', '}'}));
    code.is_word = ~cellfun(@isempty, regexp(code.text, '^[A-Za-z_]', 'once')) ...
        & ~strcmp([{''}, code.text(1:end - 1)], '.');
end
