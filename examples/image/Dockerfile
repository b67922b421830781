ARG BASE
FROM $BASE
ARG TARGETPLATFORM
RUN mkdir -p /www && echo "Built for $TARGETPLATFORM" >/www/platform.txt
