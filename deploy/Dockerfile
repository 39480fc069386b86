# From the repository's root:
#   docker build -f deploy/Dockerfile -t choicebo:0.3.0 .
FROM python:3.11-slim AS build

# A mirror of PyTorch's CPU index, for a network that cannot reach the index itself.
ARG TORCH_INDEX
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src

# torch has a layer of its own, because it is most of the image and seldom changes.
COPY constraints.txt ./
COPY scripts/install.py scripts/
RUN python scripts/install.py --venv /opt/choicebo --only-torch

COPY pyproject.toml README.md ./
COPY engine engine
COPY server server
COPY client/python client/python
RUN /opt/choicebo/bin/pip install -c constraints.txt '.[bridge]' \
    && /opt/choicebo/bin/pip uninstall -y pip \
    && cd /opt/choicebo/lib/python3*/site-packages \
    && rm -rf torch/include torch/test \
    && find torch/bin -type f ! -name torch_shm_manager -delete \
    && find scipy sklearn sympy -type d -name tests -prune -exec rm -rf {} + \
    && /opt/choicebo/bin/python -c "import choicebo_engine.model, choicebo_server.bridge.loop"

FROM python:3.11-slim
COPY --from=build /opt/choicebo /opt/choicebo
RUN useradd --uid 10001 --user-group --home-dir /data --create-home choicebo
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
# It listens beyond loopback, so it starts only with TLS and tokens, or with --allow-insecure.
ENV PATH=/opt/choicebo/bin:$PATH \
    CHOICEBO_LISTEN=0.0.0.0:50051 \
    CHOICEBO_HEALTH=0.0.0.0:50052
EXPOSE 50051 50052
ENTRYPOINT ["choicebo"]
CMD ["serve"]
