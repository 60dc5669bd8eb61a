# holdto, from the checkout. Add your agent's client, and the tools that your packs use.
FROM node:24-trixie-slim AS build
WORKDIR /holdto
COPY . .
RUN npm ci --ignore-scripts && npm pack && mv holdto-*.tgz /holdto.tgz

FROM node:24-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git python3 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /holdto.tgz /tmp/
RUN npm install --global /tmp/holdto.tgz
USER node
WORKDIR /home/node
ENTRYPOINT ["holdto"]
CMD ["worker"]
