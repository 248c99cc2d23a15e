/** Git's smart HTTP, on isomorphic-git's client and its discovery of refs. It needs no git. */

import { urlToHttpOptions } from "node:url";
import { getRemoteInfo2, type GitHttpResponse, type HttpClient } from "isomorphic-git";
import { request } from "isomorphic-git/http/node";
import { hasCode, messageOf, ReverieError } from "../../base/errors.ts";
import type { Login } from "./address.ts";
import {
  remoteFailure,
  stalled,
  withoutCredentials,
  type Connection,
  type Exchange,
  type Reach,
  type Service,
} from "./connection.ts";
import { CREDENTIALS_VARIABLE, findLogin } from "./credentials.ts";
import { FLUSH } from "./packets.ts";

const MOST_REDIRECTS = 5;
const LONGEST_ADVERTISEMENT = 256 << 20;
const LONGEST_EXPLANATION = 4096;
const CERTIFICATE_HINT =
  "If the host has a private certificate authority, name its PEM file in NODE_EXTRA_CA_CERTS.";
/** Hosts choose the protocol by the agent. Packs are compressed already. */
const HEADERS = { "user-agent": "git/reverie", "accept-encoding": "identity" };

export class HttpConnection implements Connection {
  readonly name: string;
  readonly #reach: Reach;
  /** Where redirects have led. It is always of the origin that was given. */
  #base: string;
  #login: Login | undefined;

  constructor(url: string, login: Login | undefined, reach: Reach) {
    this.name = this.#base = url;
    this.#login = login;
    this.#reach = reach;
  }

  readonly quoted = (text: string): string => {
    // A token may be given as the user's name alone.
    const secret = this.#login?.password === "" ? this.#login.username : this.#login?.password;
    const forms = secret === undefined ? [] : [this.#basic(), secret, encodeURIComponent(secret)];
    return withoutCredentials(text, forms);
  };

  async open(service: Service): Promise<Exchange> {
    const query = `/info/refs?service=${service}`;
    const http: HttpClient = { request: () => this.#discover(query, service) };
    const forPush = service === "git-receive-pack";
    const info = await getRemoteInfo2({ http, url: this.name, forPush, protocolVersion: 1 }).catch(
      (error: unknown) => {
        this.#reach.signal.throwIfAborted();
        throw error instanceof ReverieError ? error : this.#notGit();
      },
    );
    const capabilities = Object.entries(info.capabilities).map(([name, value]) =>
      value === true ? name : `${name}=${value}`,
    );
    return {
      refs: new Map(info.refs?.map(({ ref, oid }) => [ref, oid])),
      capabilities: new Set(capabilities),
      send: (body) => this.#post(service, body),
      close: () => Promise.resolve(),
    };
  }

  /** Reads the whole list first, since isomorphic-git takes one that is cut short as complete. */
  async #discover(query: string, service: Service): Promise<GitHttpResponse> {
    let response = await this.#request(query);
    for (let hops = 0; isRedirect(response) && hops < MOST_REDIRECTS; hops++) {
      await response.body?.return?.();
      this.#follow(response.headers?.location ?? "", query);
      response = await this.#request(query);
    }
    await this.#expectOk(response);
    if (!response.headers?.["content-type"]?.startsWith(`application/x-${service}-advertisement`)) {
      await response.body?.return?.();
      throw this.#notGit();
    }
    const list = await this.#collect(response, LONGEST_ADVERTISEMENT);
    if (list.toString("latin1", list.length - FLUSH.length) !== FLUSH)
      throw remoteFailure(`The list of branches from ${this.name} is cut short`);
    return { ...response, body: [list] as never };
  }

  async *#post(service: Service, body: Buffer[]): AsyncGenerator<Buffer> {
    const response = await this.#request(`/${service}`, body, {
      "content-type": `application/x-${service}-request`,
      accept: `application/x-${service}-result`,
    });
    await this.#expectOk(response);
    yield* this.#chunks(response);
  }

  /** Logins are looked for only once the remote asks for one. */
  async #request(path: string, body?: Buffer[], headers = {}): Promise<GitHttpResponse> {
    const { signal, patienceMs } = this.#reach;
    const authorization = this.#login && { authorization: `Basic ${this.#basic()}` };
    const target = urlToHttpOptions(new URL(this.#base + path));
    const attempt = () =>
      request({
        // The client would read a URL with url.parse, which Node 24 warns of, so it gets the parts.
        url: "",
        method: body ? "POST" : "GET",
        headers: { ...HEADERS, ...headers, ...authorization },
        body: body as never,
        signal,
        fetchOptions: { ...target, followRedirects: false, timeout: patienceMs },
      });
    // A server may have just closed a connection that was kept open. Each request is safe to repeat.
    const again = (error: Error) =>
      hasCode(error, "ECONNRESET") ? attempt() : Promise.reject(error);
    const response = await attempt()
      .catch(again)
      .catch((error: unknown) => {
        signal.throwIfAborted();
        if (messageOf(error) === "Request timed out") throw stalled(this.name, this.#reach);
        const why = messageOf(error) || String((error as { code?: string }).code);
        const hint = /certificate/i.test(why) ? CERTIFICATE_HINT : undefined;
        throw remoteFailure(`The connection to ${this.name} failed: ${this.quoted(why)}`, hint);
      });
    if (!asksForLogin(response) || this.#login) return response;
    await response.body?.return?.();
    this.#login = await findLogin(this.name, this.#reach);
    signal.throwIfAborted();
    return this.#login ? this.#request(path, body, headers) : { ...response, headers: {} };
  }

  /** Neither a login nor history may go to an origin that the user did not name. */
  #follow(location: string, query: string): void {
    const target = URL.parse(location, this.#base + query);
    const path = target && target.pathname + target.search;
    if (!path?.endsWith(query)) throw this.#notGit();
    const base = `${target?.origin}${path.slice(0, -query.length)}`;
    if (target?.origin !== new URL(this.name).origin) {
      throw remoteFailure(
        `${this.name} redirects to another origin, ${this.quoted(base)}`,
        "Nothing was sent there. If you trust that address, sync with it instead.",
      );
    }
    this.#base = base;
  }

  async #expectOk(response: GitHttpResponse): Promise<void> {
    const { statusCode: status, headers } = response;
    if (status === 200) return;
    const isText = headers?.["content-type"]?.startsWith("text/plain");
    const text = isText ? await this.#collect(response, LONGEST_EXPLANATION) : "";
    await response.body?.return?.();
    const said = this.quoted(text.toString());
    const detail = `(HTTP ${status}${said && `: ${said}`})`;

    if (asksForLogin(response) || status === 403) {
      throw remoteFailure(
        `${this.name} ${this.#login ? "refused the credentials" : "needs credentials"} ${detail}`,
        `Set ${CREDENTIALS_VARIABLE} to ${new URL(this.name).origin.replace("//", "//USER:TOKEN@")}, with a token that may write there, or set up a credential helper for git.`,
      );
    }
    if (status === 404) {
      throw new ReverieError("NOT_FOUND", `There is no repository at ${this.name} ${detail}.`, {
        hint: "Create an empty, private one there. Hosts also say this of one that you may not see.",
      });
    }
    if (status === 413) {
      throw new ReverieError("TOO_LARGE", `${this.name} refuses a request this large ${detail}.`, {
        hint: "Raise the limit of its web server, or sync over SSH.",
      });
    }
    const what = isRedirect(response) ? "keeps redirecting" : "answered with an error";
    throw remoteFailure(`${this.name} ${what} ${detail}`);
  }

  /** The body, or at least its first `limit` bytes. */
  async #collect(response: GitHttpResponse, limit: number): Promise<Buffer> {
    const chunks = [];
    let bytes = 0;
    for await (const chunk of this.#chunks(response)) {
      chunks.push(chunk);
      if ((bytes += chunk.length) > limit) break;
    }
    return Buffer.concat(chunks);
  }

  /** The client notices an error only while it is being read, so wait for no I/O in between. */
  async *#chunks({ body }: GitHttpResponse): AsyncGenerator<Buffer> {
    let heardAt = performance.now();
    try {
      // Its iterator cannot be left early by `for await`.
      for (let next = await body?.next(); next && !next.done; next = await body?.next()) {
        yield next.value as Buffer;
        heardAt = performance.now();
      }
    } catch {
      this.#reach.signal.throwIfAborted();
      if (performance.now() - heardAt > this.#reach.patienceMs * 0.9)
        throw stalled(this.name, this.#reach);
      throw remoteFailure(`The connection to ${this.name} was dropped`);
    } finally {
      await body?.return?.();
    }
  }

  #basic(): string {
    return Buffer.from(`${this.#login?.username}:${this.#login?.password}`).toString("base64");
  }

  #notGit(): ReverieError {
    return remoteFailure(
      `${this.name} does not answer as a git repository`,
      "Use the address that the host gives for cloning. It must speak git's smart HTTP protocol.",
    );
  }
}

function isRedirect({ statusCode }: GitHttpResponse): boolean {
  return [301, 302, 303, 307, 308].includes(statusCode);
}

/** Azure DevOps answers 203, with its page for signing in. */
function asksForLogin({ statusCode }: GitHttpResponse): boolean {
  return statusCode === 401 || statusCode === 203;
}
