# docs/service.md says how to build and run this.
FROM python:3.11-slim

# Kernels are cached for one kind of processor. "generic" is any of its architecture, so the cache suits every host.
ENV NUMBA_CACHE_DIR=/var/cache/tallybayes NUMBA_CPU_NAME=generic PYTHONUNBUFFERED=1

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.lock "/source[serve]" \
    && python -m tallybayes.precompile \
    && useradd --uid 1000 --no-create-home tallybayes \
    && install --directory --owner tallybayes /model \
    && chmod -R a+rwX "$NUMBA_CACHE_DIR"

USER 1000
WORKDIR /model
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["tallybayes", "serve", "--host", "0.0.0.0"]
CMD ["model.tally"]
