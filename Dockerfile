FROM golang:1.26.8-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -tags production -ldflags='-s -w' -o /out/ ./cmd/muster ./cmd/muster-agent

FROM debian:12.11-slim
# git fetches policies, and curl makes the health checks.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --uid 10001 muster
COPY --from=build /out/ /usr/local/bin/
USER muster
ENTRYPOINT ["muster"]
