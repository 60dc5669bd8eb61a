FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends mawk
WORKDIR /app
COPY sample.txt .
