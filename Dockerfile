# docker build -t nextbasket .                         serves and imports; no torch
# docker build -t nextbasket-train --target train .    also trains and evaluates
ARG BASE=python:3.11-slim

FROM ${BASE} AS source
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY service service
COPY training training
RUN python -m venv --without-pip /opt/nextbasket

FROM source AS serve-packages
RUN pip --python /opt/nextbasket/bin/python install --no-cache-dir .

FROM source AS train-packages
# PyTorch's CPU index here leaves out several gigabytes of CUDA.
ARG PIP_EXTRA_INDEX_URL
RUN pip --python /opt/nextbasket/bin/python install --no-cache-dir --constraint constraints.txt '.[train]'

FROM ${BASE} AS runtime
RUN useradd --uid 10001 --create-home nextbasket && install -d -o nextbasket /models /data /backups /files
ENV PATH=/opt/nextbasket/bin:$PATH NEXTBASKET_MODELS=/models NEXTBASKET_DATA_DIR=/data NEXTBASKET_BACKUPS=/backups
USER 10001
WORKDIR /files
VOLUME /data
ENTRYPOINT ["nextbasket"]

FROM runtime AS train
COPY --from=train-packages /opt/nextbasket /opt/nextbasket
CMD ["--help"]

FROM runtime AS serve
COPY --from=serve-packages /opt/nextbasket /opt/nextbasket
ENV NEXTBASKET_HOST=0.0.0.0 NEXTBASKET_PORT=8000
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['NEXTBASKET_PORT'])); c.request('GET', '/health'); assert c.getresponse().status == 200"]
CMD ["serve"]
