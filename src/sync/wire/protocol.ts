/** The two requests of git's pack protocol, version 0, which every host speaks. */

import type { Oid } from "../../store/objects/object.ts";
import { remoteFailure, type Connection, type Exchange, type Service } from "./connection.ts";
import { FLUSH, packet, PacketParser } from "./packets.ts";

export interface RefUpdate {
  name: string;
  /** The remote makes the change only if the ref is still here. `undefined` means absent. */
  from: Oid | undefined;
  to: Oid | undefined;
  /** Whether it drops history. The protocol has no such flag: the sender alone decides. */
  isForced?: boolean;
}

export interface PushOutcome {
  /** The remote's reason for each ref that it did not change. */
  refused: Map<string, string>;
  /** What its hooks printed, fit for a message. */
  said: string;
}

const NO_OBJECT = "0".repeat(40);
const BANDS = { data: 1, message: 2, fatal: 3 };
const SIDE_BAND = "side-band-64k";
const FETCH_WISHES = [SIDE_BAND, "multi_ack_detailed", "thin-pack", "ofs-delta", "no-progress"];
const PUSH_WISHES = [SIDE_BAND, "report-status", "atomic", "quiet"];
const KEPT_MESSAGES = 4000;

/** Lends `work` an exchange with `service`. */
export async function withExchange<T>(
  connection: Connection,
  service: Service,
  work: (exchange: Exchange) => Promise<T>,
): Promise<T> {
  const exchange = await connection.open(service).catch((error: unknown) => {
    throw explained(connection, error);
  });
  try {
    return await work(exchange);
  } finally {
    await exchange.close();
  }
}

/** A pack of all that `wants` reach, less what the remote knows `haves` to reach. */
export async function* fetchPack(
  connection: Connection,
  exchange: Exchange,
  wants: Iterable<Oid>,
  haves: Iterable<Oid>,
): AsyncGenerator<Buffer> {
  const wishes = granted(exchange, FETCH_WISHES);
  if (!exchange.capabilities.has(SIDE_BAND)) throw tooOld(connection, SIDE_BAND);
  const request = [
    ...Array.from(wants, (oid, row) => packet(`want ${oid}${row === 0 ? wishes : ""}\n`)),
    FLUSH,
    ...Array.from(haves, (oid) => packet(`have ${oid}\n`)),
    packet("done\n"),
  ];
  for await (const payload of answerTo(connection, exchange, [Buffer.from(request.join(""))])) {
    // The rest is acknowledgements and progress.
    if (payload[0] === BANDS.data) yield payload.subarray(1);
  }
}

/** Where the remote allows it, either all of `updates` are made or none is. */
export async function pushPack(
  connection: Connection,
  exchange: Exchange,
  updates: readonly RefUpdate[],
  pack: readonly Buffer[],
): Promise<PushOutcome> {
  const lacking = ["report-status", "ofs-delta"].find((name) => !exchange.capabilities.has(name));
  if (lacking) throw tooOld(connection, lacking);
  const wishes = `\0${granted(exchange, PUSH_WISHES)}`;
  const commands = updates.map(({ name, from = NO_OBJECT, to = NO_OBJECT }, row) =>
    packet(`${from} ${to} ${name}${row === 0 ? wishes : ""}`),
  );
  // A push that only deletes must have no pack.
  const request = [
    Buffer.from(commands.join("") + FLUSH),
    ...(updates.some(({ to }) => to) ? pack : []),
  ];

  const refused = new Map(updates.map(({ name }) => [name, "no answer"]));
  const report = new PacketParser();
  let messages = "";
  const note = (line: string) => {
    const [, verdict, name = "", reason = ""] = /^(ok|ng) (\S+) ?(.*)/.exec(line) ?? [];
    if (verdict === "ok") refused.delete(name);
    else if (refused.has(name)) refused.set(name, connection.quoted(reason));
    else if (/^unpack (?!ok)/.test(line)) messages += ` ${line}`;
  };
  try {
    for await (const payload of answerTo(connection, exchange, request)) {
      if (!exchange.capabilities.has(SIDE_BAND)) note(payload.toString());
      else if (payload[0] === BANDS.data)
        for (const line of report.take(payload.subarray(1))) note(line?.toString() ?? "");
      else if (messages.length < KEPT_MESSAGES) messages += payload.toString("utf8", 1);
    }
  } catch (error) {
    // A remote that gives up on a pack says why, and hangs up.
    if (messages === "" || (error as Error).name === "AbortError")
      throw explained(connection, error);
  }
  return { refused, said: connection.quoted(messages) };
}

/** The payloads up to the flush that ends the answer. */
async function* answerTo(
  connection: Connection,
  exchange: Exchange,
  request: Buffer[],
): AsyncGenerator<Buffer> {
  const parser = new PacketParser();
  try {
    for await (const chunk of exchange.send(request)) {
      for (const payload of parser.take(chunk)) {
        if (!payload) return;
        const isError = payload.toString("latin1", 0, 4) === "ERR ";
        if (isError || payload[0] === BANDS.fatal) {
          const said = connection.quoted(payload.toString("utf8", isError ? 4 : 1));
          throw remoteFailure(`${connection.name} says: ${said}`);
        }
        yield payload;
      }
    }
  } catch (error) {
    throw explained(connection, error);
  }
  throw remoteFailure(`The connection to ${connection.name} ended early`);
}

function granted({ capabilities }: Exchange, wishes: string[]): string {
  return wishes.map((wish) => (capabilities.has(wish) ? ` ${wish}` : "")).join("");
}

function explained({ name }: Connection, error: unknown): unknown {
  if (!(error instanceof RangeError)) return error;
  return remoteFailure(
    `${name} cannot be used: ${error.message}`,
    "Check the address. Over SSH, check that the login prints nothing of its own.",
  );
}

function tooOld({ name }: Connection, capability: string) {
  return remoteFailure(
    `${name} lacks git's ${capability}`,
    "Upgrade its git, or use another host.",
  );
}
