/** Reads what a person typed as a remote. No error quotes it, since it may hold a password. */

import { resolve } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { ReverieError } from "../../base/errors.ts";

export interface Login {
  username: string;
  password: string;
}

/** `text` is the form to show and remember. It holds no credentials, and reads back as itself. */
export type Address = { text: string } & (
  | { kind: "http"; login: Login | undefined }
  | { kind: "ssh"; host: string; port: string; path: string }
  | { kind: "local" }
);

const SCP_LIKE = /^((?:[^/:]*@)?(?:\[[^\]/]+\]|[^:/\\]{2,})):(.*)$/;
/** Neither ssh nor a shell that its configuration starts can take this for anything else. */
const SSH_HOST = /^(?:\w[\w.+@-]*@)?(?:\w[\w.-]*|\[[\da-f:.]+\])$/i;

export function parseAddress(typed: string, cwd: string): Address {
  if (typed.trim() === "") throw unusable("it is empty");
  if (/\p{C}/u.test(typed)) throw unusable("it has a control character");
  if (typed.startsWith("-")) throw unusable("it starts with a dash");
  if (/^[\w+.-]+::/.test(typed)) throw unusable("git's remote helpers are not supported");

  const scheme = /^\s*([\w+.-]+):\/\//.exec(typed)?.[1]?.toLowerCase();
  if (scheme !== undefined) return fromUrl(scheme, typed);
  if (/^https?[:/]/i.test(typed)) throw unusable("it is not a well-formed URL");
  const [, host, path] = SCP_LIKE.exec(typed) ?? [];
  if (host === undefined || path === undefined) return { kind: "local", text: resolve(cwd, typed) };
  if (/^[^/]*@/.test(path)) throw unusable("it seems to hold a password, and has no scheme");
  return overSsh(typed, host, "", path);
}

export function loginOf({ username, password }: URL): Login | undefined {
  if (!username && !password) return undefined;
  return { username: unescapeUrl(username), password: unescapeUrl(password) };
}

function fromUrl(scheme: string, typed: string): Address {
  const url = URL.parse(typed);
  // A slash in a password ends the host early, and leaves the rest of it in the path.
  if (!url || (scheme !== "file" && /[^/]@/.test(url.pathname)))
    throw unusable("it is not a well-formed URL");
  if (url.search || url.hash) throw unusable("it has a query or a fragment");

  if (scheme === "http" || scheme === "https") {
    const text = url.origin + url.pathname.replace(/\/+$/, "");
    return { kind: "http", text, login: loginOf(url) };
  }
  const path = unescapeUrl(url.pathname);
  if (/\p{C}/u.test(path)) throw unusable("it has a control character");
  if (scheme === "file" && !url.host) return { kind: "local", text: resolve(path) };
  if (scheme !== "ssh") throw unusable("its scheme is not https, http, ssh or a local file");
  if (url.password) throw unusable("SSH takes no password in a URL");
  const host = (url.username && `${unescapeUrl(url.username)}@`) + url.hostname;
  return overSsh(url.href, host, url.port, path.replace(/^\/~/, "~"));
}

function overSsh(text: string, host: string, port: string, path: string): Address {
  if (!SSH_HOST.test(host)) throw unusable("its host is not a plain name");
  if (path === "" || path.startsWith("-")) throw unusable("it names no repository");
  return { kind: "ssh", text, host: host.replace(/[[\]]/g, ""), port, path };
}

function unusable(why: string): ReverieError {
  return new ReverieError("INVALID_INPUT", `That cannot be a remote: ${why}.`, {
    hint: "Give https://host/path, user@host:path, ssh://host/path, or the path of a bare repository.",
  });
}
