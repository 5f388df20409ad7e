#!/usr/bin/env bash
# Runs once, when the image is built. LABGRADER_ROOT moves everything, for a trial outside it.
set -euo pipefail
source="${LABGRADER_ROOT:-}/autograder/source"
runtime="${LABGRADER_ROOT:-}/opt/labgrader"

install_packages() {
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

# Student code may run as another user, who must be able to read Python and its libraries.
umask 022
mkdir -p "$runtime"

{% if octave %}
command -v octave-cli > /dev/null || install_packages octave
{% endif %}
# Gradescope's own harness needs the system's python3 as it is, so it only fetches uv.
python3 -m pip --version > /dev/null || install_packages python3-pip
python3 -m pip install --quiet --upgrade --target "$runtime/uv" "uv>=0.9,<1"
uv="$runtime/uv/bin/uv"

export UV_PYTHON_INSTALL_DIR="$runtime/python"
export UV_PYTHON_PREFERENCE="${UV_PYTHON_PREFERENCE:-only-managed}"
# Each submission starts from the image, so what is not compiled here is compiled every time.
export UV_COMPILE_BYTECODE="${UV_COMPILE_BYTECODE:-1}"
"$uv" venv --quiet --clear --no-project --python {{ python }} "$runtime/venv"
"$uv" pip install --quiet --python "$runtime/venv" \
    --requirement "$source/requirements.txt" "$source/{{ wheel }}"

# An image that cannot give the reference full marks fails here, and not before a student.
"$runtime/venv/bin/python" -I -m grader.hosting.container verify "$source/.."
