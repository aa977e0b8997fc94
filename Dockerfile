FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
# The `prepare` script builds, and the sources are not here yet.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
ENV NODE_ENV=production
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/pegboard && install -d -o node -g node /gateway
USER node
WORKDIR /gateway
EXPOSE 8080
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8080/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["pegboard"]
CMD ["serve", "/gateway", "--host", "0.0.0.0"]
