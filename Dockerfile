# The compiler runs on the builder's own platform, so a build for another needs no emulator.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/outbox-relay ./cmd/outbox-relay

FROM scratch
ARG VERSION=devel
LABEL org.opencontainers.image.title=outbox-relay org.opencontainers.image.version=$VERSION
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /out/outbox-relay /usr/local/bin/outbox-relay
ENV PATH=/usr/local/bin
# A number, because Kubernetes can't tell whether a name is root.
USER 65532:65532
EXPOSE 9753
HEALTHCHECK --interval=10s --timeout=10s --start-period=10s CMD ["outbox-relay", "health"]
ENTRYPOINT ["outbox-relay"]
CMD ["run"]
