/** Talks to git's own `upload-pack` and `receive-pack`, run here or at the far end of ssh. */

import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { hasCode, type ReverieError } from "../../base/errors.ts";
import type { Address } from "./address.ts";
import {
  remoteFailure,
  stalled,
  withoutCredentials,
  type Connection,
  type Exchange,
  type Reach,
  type Service,
} from "./connection.ts";
import { askGit } from "./credentials.ts";
import { FLUSH, PacketParser } from "./packets.ts";

type PipedAddress = Exclude<Address, { kind: "http" }>;

const KEPT_STDERR = 2000;
const WRITE_BYTES = 256 << 10;
const GRACE_MS = 2000;

export function pipedConnection(address: PipedAddress, reach: Reach): Connection {
  return {
    name: address.text,
    quoted: withoutCredentials,
    async open(service) {
      const command = await commandFor(address, service, reach);
      reach.signal.throwIfAborted();
      const exchange = new PipedExchange(address.text, command, reach);
      try {
        await exchange.readAdvertisement();
        return exchange;
      } catch (error) {
        await exchange.close();
        throw error;
      }
    },
  };
}

/** The choice of ssh is git's: `GIT_SSH_COMMAND`, `core.sshCommand`, `GIT_SSH`, then `ssh`. */
async function commandFor(address: PipedAddress, service: Service, reach: Reach) {
  if (address.kind === "local") return ["git", service.slice("git-".length), address.text];
  const { host, port, path } = address;
  const quotedPath = `'${path.replace(/['!]/g, "'\\$&'")}'`;
  const args = [...(port ? ["-p", port] : []), host, `${service} ${quotedPath}`];
  const { GIT_SSH_COMMAND: given, GIT_SSH: program = "ssh" } = reach.env;
  const line = (given ?? (await askGit(["config", "core.sshCommand"], "", reach))).trim();
  return line ? ["/bin/sh", "-c", `${line} "$@"`, "ssh", ...args] : [program, ...args];
}

class PipedExchange implements Exchange {
  readonly refs = new Map<string, string>();
  capabilities = new Set<string>();
  readonly #name: string;
  readonly #reach: Reach;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #output: AsyncIterator<Buffer, undefined>;
  readonly #ended: Promise<unknown>;
  readonly #stop = () => {
    this.#child.kill();
    for (const stream of this.#child.stdio) stream?.destroy();
  };
  #stderr = "";
  #failure: ReverieError | undefined;
  #silence: NodeJS.Timeout | undefined;

  constructor(name: string, [program = "", ...args]: string[], reach: Reach) {
    this.#name = name;
    this.#reach = reach;
    const child = (this.#child = spawn(program, args, { env: reach.env }));
    this.#ended = new Promise((resolve) => child.on("close", resolve));
    child.on("error", (error) => {
      const why = hasCode(error, "ENOENT") ? "was not found" : `failed: ${error.message}`;
      this.#failure ??= remoteFailure(
        `${name} needs the program ${program}, which ${why}`,
        "Install it, or use an HTTPS remote, which needs no other program.",
      );
    });
    // If it stops reading, its output or its end says why.
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      if (this.#stderr.length < KEPT_STDERR) this.#stderr += text;
    });
    this.#output = child.stdout[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
    reach.signal.addEventListener("abort", this.#stop);
  }

  async readAdvertisement(): Promise<void> {
    const parser = new PacketParser();
    for (;;) {
      for (const payload of parser.take(await this.#next())) {
        if (!payload) return;
        const [line = "", capabilities] = payload.toString().trimEnd().split("\0");
        if (line.startsWith("ERR "))
          throw remoteFailure(`${this.#name} says: ${withoutCredentials(line.slice(4))}`);
        if (capabilities !== undefined) this.capabilities = new Set(capabilities.split(" "));
        const space = line.indexOf(" ");
        // A peeled tag, or the stand-in for no refs at all.
        if (!line.endsWith("^{}")) this.refs.set(line.slice(space + 1), line.slice(0, space));
      }
    }
  }

  /** It never ends by itself: the reader stops at the end of the answer. */
  async *send(request: Buffer[]): AsyncGenerator<Buffer> {
    void this.#write(request);
    for (;;) yield await this.#next();
  }

  async close(): Promise<void> {
    // This tells a service that was asked for nothing that nothing has gone wrong.
    if (!this.#child.stdin.writableEnded) this.#child.stdin.end(FLUSH);
    void this.#output.next().catch(() => {});
    await this.#end();
    this.#reach.signal.removeEventListener("abort", this.#stop);
  }

  /** A piece at a time, so that a slow upload is not taken for silence. */
  async #write(request: Buffer[]): Promise<void> {
    const { stdin } = this.#child;
    for (const part of request) {
      for (let start = 0; start < part.length && stdin.writable; start += WRITE_BYTES) {
        await new Promise((done) => stdin.write(part.subarray(start, start + WRITE_BYTES), done));
        this.#silence?.refresh();
      }
    }
    stdin.end();
  }

  async #next(): Promise<Buffer> {
    this.#silence = setTimeout(() => {
      this.#failure ??= stalled(this.#name, this.#reach);
      this.#stop();
    }, this.#reach.patienceMs);
    const next = await this.#output.next().catch(() => undefined);
    clearTimeout(this.#silence);
    this.#silence = undefined;
    if (next?.value) return next.value;

    await this.#end();
    this.#reach.signal.throwIfAborted();
    const said = withoutCredentials(this.#stderr);
    throw (
      this.#failure ??
      remoteFailure(
        `The connection to ${this.#name} ended early${said && `: ${said}`}`,
        "Nothing is lost. Check the address and your access to it, and run the sync again.",
      )
    );
  }

  async #end(): Promise<void> {
    const timers = [
      setTimeout(this.#stop, GRACE_MS),
      setTimeout(() => this.#child.kill("SIGKILL"), 2 * GRACE_MS),
    ];
    await this.#ended;
    for (const timer of timers) clearTimeout(timer);
  }
}
