# From the repository's root: docker build -f deploy/Dockerfile -t tabard .
FROM python:3.12-slim AS build
ARG EXTRAS=mcp,postgres
COPY . /source
RUN python -m venv /opt/tabard && /opt/tabard/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM python:3.12-slim
COPY --from=build /opt/tabard /opt/tabard
RUN useradd --uid 1000 --home-dir /var/lib/tabard tabard && install -d -o tabard -g tabard -m 700 /var/lib/tabard
# Without ONEBOT_ACCESS_TOKEN the bot still listens on the container's loopback only.
ENV PATH=/opt/tabard/bin:$PATH HOST=0.0.0.0 PORT=8080
USER 1000
WORKDIR /var/lib/tabard
VOLUME /var/lib/tabard
EXPOSE 8080
# http.client, since urllib would go through any HTTP_PROXY.
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tabard"]
CMD ["serve"]
