# Untested: it has not been built by a Docker engine. Build it from the repository's root.
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && mkdir /packed && npm pack --pack-destination /packed

FROM node:24-slim
COPY --from=build /packed /packed
# More packages to install beside Graph.
ARG EXTRAS
RUN npm install --global /packed/*.tgz $EXTRAS && npm cache clean --force && mkdir /graphs && chown node /graphs
USER node
WORKDIR /graphs
EXPOSE 8000
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8000/health').then((r) => process.exit(r.ok ? 0 : 1))"]
# Without GRAPH_TOKEN it makes a token, and keeps it in /graphs/.graph/server.token.
ENTRYPOINT ["graph", "studio", "--no-open", "--host", "0.0.0.0"]
