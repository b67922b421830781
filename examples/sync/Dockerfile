# Run `make deb` on the same release of Debian, and copy the package here first.
FROM debian:12-slim
COPY berth_*.deb /tmp/
RUN apt-get update && \
    apt-get install -y --no-install-recommends /tmp/berth_*.deb \
        age ca-certificates git openssh-client tzdata wget && \
    rm -rf /tmp/*.deb /var/lib/apt/lists
ENTRYPOINT ["berth"]
