// Stock `git http-backend` behind a web server on loopback. The benchmark uses it too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";

/**
 * Serves the repositories in `root`. With `login`, as `user:password`, it asks for that.
 * `intercept` may be set later: if it returns true, it has dealt with the request.
 */
export async function startGitServer(root, { login } = {}) {
  const expected = login && `Basic ${Buffer.from(login).toString("base64")}`;
  const host = { requests: [], intercept: () => false };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    host.requests.push({ method, url, authorization: headers.authorization });
    if (await host.intercept(request, response)) return;
    if (!expected || headers.authorization === expected) return runBackend(root, request, response);
    request.resume();
    response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(host, {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  });
}

function runBackend(root, request, response) {
  const { pathname, search } = new URL(request.url, "http://127.0.0.1");
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      PATH: process.env.PATH,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "test",
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"],
    },
  });
  request.pipe(backend.stdin).on("error", () => request.resume());
  response.on("close", () => {
    backend.stdin.destroy();
    backend.stdout.destroy();
  });

  let head = Buffer.alloc(0);
  backend.stdout.on("data", function readHead(chunk) {
    head = Buffer.concat([head, chunk]);
    const end = head.indexOf("\r\n\r\n");
    if (end < 0) return;
    const lines = head.toString("latin1", 0, end).split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(
      lines.map((line) => line.split(": ")),
    );
    response.writeHead(parseInt(Status), headers).write(head.subarray(end + 4));
    backend.stdout.off("data", readHead).pipe(response);
  });
}
