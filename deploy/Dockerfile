# For the CPU. Build it from the repository's root, as compose.yaml does.
FROM python:3.13-slim
RUN pip install --no-cache-dir torch torchvision --index-url https://download.pytorch.org/whl/cpu
COPY pyproject.toml README.md LICENSE /source/
COPY logipar /source/logipar
RUN pip install --no-cache-dir /source && useradd --uid 1000 --create-home --home-dir /var/lib/logipar logipar
USER logipar
ENTRYPOINT ["logipar"]
