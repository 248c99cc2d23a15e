import { unescape as unescapeUrl } from "node:querystring";

const DEFAULT_PORTS: Record<string, string> = { "ssh:": "22", "git:": "9418" };
const CASE_BLIND_HOSTS = new Set(["github.com", "gitlab.com", "bitbucket.org"]);
const SCP_LIKE = /^(?:[^/]*@)?(\[[^\]/]+\]|[^:/\\]{2,}):(.*)$/s;

/**
 * One spelling for all the ways to write a remote: `host[:port]/path`, or `file:` and a path.
 * It never holds a login or a query. `null` when the address names no repository.
 */
export function normalizeRemote(address: string): string | null {
  const helped = /^[\w+.-]+::(.*)$/s.exec(address)?.[1];
  // What follows a remote helper's name may be a whole command, secrets included.
  if (helped !== undefined) return /^\w+:\/\//.test(helped) ? normalizeRemote(helped) : null;

  const [, scheme, rest = ""] = /^(?:git\+)?([\w+.-]+):\/\/(.*)$/s.exec(address) ?? [];
  if (scheme === "file") return local(unescapeUrl(rest.replace(/^localhost|^\/(?=\w:)/, "")));
  if (scheme) return networked(`${scheme}://${rest}`);
  const [, host, path] = SCP_LIKE.exec(address) ?? [];
  return host ? networked(`ssh://${host}/${path ?? ""}`) : local(address);
}

/** The path of a normalised remote that is on this machine. It may be relative. */
export function localPath(remote: string): string | undefined {
  return remote.startsWith("file:") ? remote.slice("file:".length) : undefined;
}

function local(path: string): string | null {
  return path ? `file:${path.replace(/(?<=.)([\\/]+(\.git|\.)?)$/, "")}` : null;
}

function networked(address: string): string | null {
  if (!URL.canParse(address)) return null;
  const { protocol, hostname, port, pathname } = new URL(address);
  const host = hostname.toLowerCase();
  const path = unescapeUrl(pathname)
    .replace(/\/+/g, "/")
    .replace(/^\/~(?=\/)/, "")
    .replace(/\/?(\.git)?\/?$/, "");
  const suffix = port && port !== DEFAULT_PORTS[protocol] ? `:${port}` : "";
  return host + suffix + (CASE_BLIND_HOSTS.has(host) ? path.toLowerCase() : path);
}
