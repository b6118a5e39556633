# From the repository's root:
#   docker build -f deploy/Dockerfile --target server -t benchlane-server:0.2.0 .
#   docker build -f deploy/Dockerfile --target agent -t benchlane-agent:0.2.0 --build-arg BASE=IMAGE .
# Commands run in the agent's container, so BASE is the image that holds your framework.
ARG BASE=debian:12-slim

FROM debian:12 AS build
WORKDIR /src
COPY deploy/install-packages.sh deploy/
RUN deploy/install-packages.sh build package
COPY . .
RUN cmake --preset default -DBENCHLANE_TESTS=OFF \
 && cmake --build --preset programs --parallel "$(nproc)" \
 && cpack --config build/CPackConfig.cmake -G DEB \
 && cmake --install build --component agent --prefix /agent --strip

FROM debian:12-slim AS server
COPY --from=build /src/build/packages/benchlane_*.deb /src/build/packages/benchlane-server_*.deb /packages/
# The user comes first, so that its id is the one that the volume's files have in every image.
RUN useradd --uid 7420 --user-group --home-dir /data --create-home benchlane \
 && apt-get update \
 && apt-get install -y --no-install-recommends systemd-standalone-sysusers ca-certificates \
      openssh-client /packages/*.deb \
 && rm -r /packages /var/lib/apt/lists/*
USER 7420:7420
EXPOSE 7420
ENTRYPOINT ["benchlane-server", "--data", "/data/benchlane"]

FROM ${BASE} AS agent
# The agent is root, so that commands are not, and cannot read its token.
USER root
COPY --from=build /agent/ /usr/local/
# For Ascend, the id of the driver's group on the nodes.
ARG RUN_GID=7421
RUN groupadd --non-unique --gid "$RUN_GID" benchlane-run \
 && useradd --uid 7421 --gid benchlane-run --create-home benchlane-run \
 && benchlane-agent --version && setpriv --version && bash --version
ENTRYPOINT ["benchlane-agent", "--user", "benchlane-run"]
