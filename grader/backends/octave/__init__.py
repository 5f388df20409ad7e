"""The MATLAB back end. GNU Octave runs the files; reading them needs no Octave."""
