# From the repository's root: docker build -f deploy/Dockerfile -t localmass .
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /src
COPY cmake/install-packages cmake/
RUN cmake/install-packages build
COPY . .
ARG JOBS=2
RUN cmake --preset default -DLOCALMASS_BUILD_TESTS=OFF \
 && cmake --build build -j "$JOBS" --target localmass-server localmass-probe \
 && install -s -D -t /out build/bin/localmass-server build/bin/localmass-probe

FROM ${BASE_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends libgrpc++1.51 libprotobuf32 \
      libhwy1 libisl23 libopenblas0-pthread libspdlog1.10 \
      libprometheus-cpp-core1.0 \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/ /usr/local/bin/
COPY LICENSE /usr/share/doc/localmass/

# Health has a plain-text port of its own, so that probes work under mutual TLS.
ENV LOCALMASS_LISTEN=0.0.0.0:50051 \
    LOCALMASS_HEALTH_LISTEN=0.0.0.0:50052 \
    LOCALMASS_METRICS_LISTEN=0.0.0.0:9090 \
    LOCALMASS_DRAIN_DELAY=5s \
    OPENBLAS_NUM_THREADS=1
EXPOSE 50051 50052 9090
USER 10001:10001
HEALTHCHECK --interval=10s --timeout=5s CMD ["localmass-probe", "127.0.0.1:50052"]
ENTRYPOINT ["localmass-server"]
