# docker build -f packaging/Dockerfile -t roomtick .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /source
RUN make -C /source deb

FROM debian:12-slim
# --build-arg TOOLS=false leaves out the compilers, for an image that only serves.
ARG TOOLS=true
RUN --mount=from=build,source=/source/build,target=/debs \
    apt-get update && apt-get install -y -o APT::Install-Recommends=$TOOLS /debs/roomtick_*.deb && \
    rm -rf /var/lib/apt/lists/*
USER roomtick
WORKDIR /var/lib/roomtick
VOLUME /var/lib/roomtick
ENV ROOMTICK_HOST=0.0.0.0
EXPOSE 7666/tcp 7666/udp
ENTRYPOINT ["roomtick"]
CMD ["serve"]
