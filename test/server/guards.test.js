import { LARGEST } from "../../src/base/limits.ts";
import { newApi, ORIGIN, TOKEN } from "./support.js";

const posting = (body, headers) => ({ method: "POST", path: "/memory", body, headers });

test.each([
  ["no token", { headers: { Authorization: "" } }, 401, "no token"],
  ["a wrong token", { headers: { Authorization: "Bearer the" } }, 401, "not this server's"],
  [
    "a token in the query",
    { path: `/sessions?token=${TOKEN}`, headers: { Authorization: "" } },
    401,
    "no token",
  ],
  ["another host", { headers: { Host: "example.com:7411" } }, 403, "Host"],
  ["another port's page", { headers: { Origin: "http://127.0.0.1:7412" } }, 403, "origins"],
  ["a preflight", { method: "OPTIONS", headers: { Origin: "null" } }, 403, "origins"],
  ["a form", posting('{"content":"x"}', { "Content-Type": "text/plain" }), 415, "JSON"],
  ["a huge body", posting(`{"content":"${"x".repeat(LARGEST.request)}"}`), 413, "40 MiB"],
  ["broken JSON", posting("{"), 400, "not valid JSON"],
  ["an array", posting("[]"), 400, "object"],
  ["a missing field", posting("{}"), 400, '"content" is missing'],
  ["an unknown field", posting('{"content":"x","pin":true}'), 400, '"pin" is unknown'],
  ["a bad number", { path: "/sessions?limit=-1" }, 400, "whole number"],
  ["a repeated parameter", { path: "/sessions?limit=1&limit=2" }, 400, "only once"],
  ["a private type", { path: "/sessions/x/events?type=foreign_record" }, 400, '"type" is wrong'],
  ["a stream from no seq", { path: "/sessions/x/stream?after=x" }, 400, "whole number"],
  [
    "a stream for another host",
    { path: "/sessions/x/stream", headers: { Host: "example.com" } },
    403,
    "Host",
  ],
  ["an unknown session", { path: "/sessions/..%2F..%2Fx/events" }, 404, "No session"],
  ["an unknown route", { path: "/nothing" }, 404, "no route"],
  ["a wrong method", { method: "PUT" }, 405, "no route"],
])(
  "%s is refused, and changes nothing",
  async (_, { path = "/sessions", headers, ...init }, status, words) => {
    const { app, reverie } = newApi();
    const response = await app.request(`${ORIGIN}/v1${path}`, {
      ...init,
      headers: { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json", ...headers },
    });
    expect([response.status, (await response.json()).error.message]).toEqual([
      status,
      expect.stringContaining(words),
    ]);
    const sent = Object.fromEntries(response.headers);
    expect(sent).toMatchObject({
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
    });
    expect(Object.keys(sent).join()).not.toContain("access-control");
    expect(reverie.memory.list().items).toEqual([]);
  },
);

test("the server's own page may call it, by either name", async () => {
  for (const Host of ["127.0.0.1:7411", "localhost:7411"]) {
    const headers = { Host, Origin: `http://${Host}`, Authorization: `Bearer ${TOKEN}` };
    expect((await newApi().app.request(`${ORIGIN}/v1/sessions`, { headers })).status).toBe(200);
  }
});

test("the OpenAPI document explains every query parameter and header", async () => {
  const { paths } = await newApi().ok("GET /openapi.json");
  const parameters = Object.values(paths)
    .flatMap(Object.values)
    .flatMap((operation) => operation.parameters);
  expect(parameters.filter((one) => one.in !== "path" && !one.description)).toEqual([]);
  expect(parameters).toContainEqual(expect.objectContaining({ name: "Last-Event-ID" }));
});

test("followers are not told of a submission that was refused", async () => {
  const { ok, refusal, services } = newApi();
  const { id } = await ok("POST /sessions");
  await ok(`POST /sessions/${id}/turns`, { prompt: "One", turn_id: "t" });
  const heard = [];
  services.live.listen(id, (name) => heard.push(name));
  const again = { prompt: "Two", turn_id: "t" };
  expect(await refusal(`POST /sessions/${id}/turns`, again)).toBe("409 TURN_MISMATCH");
  expect(heard).toEqual([]);
});
