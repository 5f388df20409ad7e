# The grader for instructors on macOS and Windows. See docs/mac-and-windows.md.
FROM python:3.14-slim

# For MATLAB labs: --build-arg PACKAGES=octave
ARG PACKAGES=""
RUN apt-get update \
    && apt-get install -y --no-install-recommends git libseccomp2 $PACKAGES \
    && rm -rf /var/lib/apt/lists/*

# What your labs import besides numpy, scipy and matplotlib: --build-arg LIBRARIES="pandas"
ARG LIBRARIES=""
COPY . /tmp/source
RUN python3 -m venv /opt/labgrader \
    && /opt/labgrader/bin/pip install --no-cache-dir /tmp/source $LIBRARIES \
    && rm -rf /tmp/source

ENV PATH=/opt/labgrader/bin:$PATH HOME=/tmp LANG=C.UTF-8
USER 1000:1000
WORKDIR /work
ENTRYPOINT ["grader"]
