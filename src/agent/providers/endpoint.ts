import { unescape } from "node:querystring";
import { ReverieError } from "../../base/errors.ts";

const VENDORS = {
  openai: {
    url: "https://api.openai.com/v1",
    keyVariable: "OPENAI_API_KEY",
    urlVariable: "OPENAI_BASE_URL",
  },
  anthropic: {
    url: "https://api.anthropic.com/v1",
    keyVariable: "ANTHROPIC_API_KEY",
    urlVariable: "ANTHROPIC_BASE_URL",
  },
};

export type RemoteProvider = keyof typeof VENDORS;

/** Where requests go, with whatever is secret kept apart from what may be shown. */
export interface Endpoint {
  /** Without credentials, query or trailing slash, and so safe to show. */
  baseUrl: string;
  host: string;
  /** The base URL's query, which goes with every request. */
  query: string;
  credentialHeaders: Record<string, string>;
  secrets: string[];
  /** What people call the two settings, for hints. */
  keySetting: string;
  urlSetting: string;
}

/** Throws `INVALID_CONFIG`, and never quotes the key or the URL, which may hold a password. */
export function resolveEndpoint(options: {
  provider: RemoteProvider;
  baseUrl?: string;
  apiKey?: string;
}): Endpoint {
  const { provider } = options;
  const vendor = VENDORS[provider];
  const keySetting = vendor.keyVariable;
  const urlSetting = `base_url (or ${vendor.urlVariable})`;

  const address = options.baseUrl?.trim() || vendor.url;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw invalid(
      `The base URL for ${provider} is not an http or https URL.`,
      `Set ${urlSetting} to an address such as http://localhost:8080/v1.`,
    );
  }

  const key = options.apiKey?.trim() ?? "";
  if (/[^ -~]/.test(key)) {
    throw invalid(
      `The API key for ${provider} has a character that cannot be sent in a header.`,
      `Set ${keySetting} again, without line breaks, curly quotes or other non-ASCII characters.`,
    );
  }
  if (url.hostname === new URL(vendor.url).hostname) {
    if (url.protocol !== "https:") {
      throw invalid(
        `The base URL would send the API key to ${url.hostname} unencrypted.`,
        `Use https in ${urlSetting}.`,
      );
    }
    if (!key) {
      throw invalid(
        `${url.hostname} needs an API key, and none is set.`,
        `Set ${keySetting}, or point ${urlSetting} at a server that needs no key.`,
      );
    }
  }

  const credentialHeaders: Record<string, string> = {};
  const secrets = [key, ...url.searchParams.values()];
  if (key && provider === "openai") credentialHeaders.authorization = `Bearer ${key}`;
  if (key && provider === "anthropic") credentialHeaders["x-api-key"] = key;
  if (url.username || url.password) {
    if (credentialHeaders.authorization) {
      throw invalid(
        "The API key and the login in the base URL both need the Authorization header.",
        `Unset ${keySetting}, or take the login out of ${urlSetting}.`,
      );
    }
    const login = [unescape(url.username), unescape(url.password)];
    const token = Buffer.from(login.join(":")).toString("base64");
    credentialHeaders.authorization = `Basic ${token}`;
    secrets.push(token, ...login, url.username, url.password);
  }

  let path = url.pathname.replace(/\/+$/, "");
  // Anthropic's own clients take the URL without its version; the `ai` provider wants it with.
  if (provider === "anthropic" && !path.endsWith("/v1")) path += "/v1";

  return {
    baseUrl: url.origin + path,
    host: url.host,
    query: url.search,
    credentialHeaders,
    secrets: secrets.filter(Boolean).sort((a, b) => b.length - a.length),
    keySetting,
    urlSetting,
  };
}

/** `text` without the endpoint's secrets, which servers are fond of echoing. */
export function redact(text: string, endpoint: Endpoint): string {
  return endpoint.secrets.reduce((clean, secret) => {
    const literal = secret.replace(/[^\w]/g, "\\$&");
    // A stand-in key such as "x" must not eat the letters of other words.
    const pattern = secret.length < 8 ? `(?<![a-zA-Z0-9])${literal}(?![a-zA-Z0-9])` : literal;
    return clean.replace(new RegExp(pattern, "g"), "[hidden]");
  }, text);
}

function invalid(message: string, hint: string): ReverieError {
  return new ReverieError("INVALID_CONFIG", message, { hint });
}
