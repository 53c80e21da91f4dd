# Build from the project's root: docker build -f deploy/Dockerfile -t heapsoak:0.3.0 .
ARG BASE=docker.io/library/debian:12-slim
FROM $BASE AS packages
COPY deploy/dependencies.sh deploy/packages.txt /src/deploy/

FROM packages AS build
WORKDIR /src
RUN deploy/dependencies.sh build
COPY CMakeLists.txt ./
COPY cmake cmake
COPY README.md ./
COPY config config
COPY daemon daemon
COPY dashboards dashboards
COPY deploy deploy
COPY docs docs
COPY workloads workloads
RUN cmake -S . -B build \
 && cmake --build build --parallel "$(nproc)" \
 && cmake --install build --prefix /opt/heapsoak --strip

FROM packages
RUN /src/deploy/dependencies.sh runtime allocators \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --home-dir /var/lib/heapsoak --create-home heapsoak
COPY --from=build /opt/heapsoak /usr/local
COPY config /etc/heapsoak
USER 10001
WORKDIR /var/lib/heapsoak
EXPOSE 19743
ENTRYPOINT ["heapsoak"]
# The container's own network is private. Who can reach the port is decided where it is published.
CMD ["serve", "/etc/heapsoak/demo.yaml", "--listen", "0.0.0.0:19743", "--out", "soak"]
