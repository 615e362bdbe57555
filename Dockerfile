FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Leaves /waitfor, so that `--build-context build=dist` can stand in for this stage.
RUN scripts/build-static /

FROM scratch
ARG VERSION=0.2.0
LABEL org.opencontainers.image.title="waitfor" \
      org.opencontainers.image.description="Waits until a database, an endpoint or a Kubernetes object is really ready" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION"
COPY --from=build /waitfor /waitfor
# Numeric, or the kubelet cannot verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/waitfor"]
