import { randomBytes, randomUUID } from "node:crypto";
import { Excerpt } from "../../src/agent/tools/shell/excerpt.ts";
import { digestOf } from "../../src/importers/fields.ts";
import { Redactor } from "../../src/secrets/redactor.ts";
import { lowBytesOf } from "../../src/secrets/low-bytes.ts";
import { longRuns } from "../../src/secrets/runs.ts";
import { KNOWN, MARK, noise, privateKey, TOKEN, tracesIn, urlWith } from "./support.js";

const redactor = new Redactor({ known: [KNOWN] });
const redact = (text) => redactor.text(text);
const hex = (length) => noise(length, "", "0123456789abcdef");

test.each([
  ["anthropic-key", "sk-ant-api03-", noise(95)],
  ["openai-key", "sk-proj-", noise(156)],
  ["openrouter-key", "sk-or-v1-", hex(64)],
  ["api-key", "sk-", hex(32)],
  ["aws-key-id", "AKIA", noise(16, "", "ABCDEFGH234567")],
  ["google-key", "AIza", noise(35)],
  ["github-token", "github_pat_", noise(82)],
  ["gitlab-token", "glpat-", noise(20)],
  ["huggingface-token", "hf_", noise(34)],
  ["npm-token", "npm_", noise(36)],
  ["slack-token", "xoxb-", `1234567890-1234567890-${noise(24)}`],
  ["stripe-key", "sk_live_", noise(24)],
  ["jwt", "eyJ", `${noise(17)}.eyJ${noise(30)}.${noise(43)}`],
  ["known-secret", "", KNOWN],
])("finds a %s, whatever it stands beside", (kind, prefix, rest) => {
  const lefts = ["", " ", "x=", '"', "a\\n", "%3D", "\u001b[31m", "token-", "+", "鍵", "ab "];
  for (const left of lefts) {
    for (const right of ["", "\n", '",', "鍵"]) {
      const shown = redact(left + prefix + rest + right);
      expect(shown).toBe(`${left}[redacted:${kind}]${right}`);
      expect(redact(shown)).toBe(shown);
    }
  }
});

test.each([
  ["secret", "SERVICE_API_KEY=", hex(32)],
  ["secret", '"client_secret": "', noise(40)],
  ["secret", "DEPLOY_TOKEN=", noise(30)],
  ["secret", "Authorization: Bearer ", noise(40)],
  ["cloud-key", "aws_secret_access_key = ", `${noise(13)}/${noise(12)}+${noise(13)}`],
  ["cloud-key", '"SecretAccessKey": "', `${noise(13)}/${noise(26)}`],
  ["google-token", "ya29.", noise(90)],
  ["sendgrid-key", "SG.", `${noise(22)}.${noise(43)}`],
  ["slack-webhook", "https://hooks.slack.com/services/T12345678/B1234567890/", noise(24)],
])("finds a %s after %s", (kind, before, value) => {
  expect(redact(before + value)).toBe(`${before}[redacted:${kind}]`);
});

const CHOSEN = ["Xy7", "kq92Lm"].join("!");
test.each([
  ["DB_PASSWORD=%\nA=1", "Tr0ub4dor&3"],
  ["  POSTGRES_PASSWORD: %\n", "plum2025x"],
  ['{\\"password\\": \\"%\\"}', CHOSEN],
  ["Server=db;PWD=%;Encrypt=true", CHOSEN],
  ["jdbc:postgresql://h/db?password=%&ssl=true", CHOSEN],
  ["root:%@tcp(db:3306)/x", CHOSEN],
  ["curl -s \\\n -u admin:% https://x.test", CHOSEN],
  ["<password>%</password>", CHOSEN],
  ["tool --password % -v", CHOSEN],
  ["SECRET_KEY='%'", "insecure-8f#k2(x9!m@q7z$w1v^b3n&c5l*j0"],
  ["JWT_SECRET=%", `aB3/${noise(9)}+${noise(29)}=`],
  ["postgres://app:%@db.test", `aB3/${noise(20)}`],
  ["APP_KEY=base64:%", `${noise(43)}=`],
  ["ENCRYPTION_KEY=%", hex(640)],
  ["- name: API_KEY\n  value: %", noise(32)],
  ['os.environ["TOKEN"] = "%"', noise(32)],
  ["Authorization: Basic %", btoa("admin:hunter2")],
  ["machine h login a password %", noise(24)],
])("finds the whole value in %j", (form, value) => {
  const shown = redact(form.split("%").join(value));
  expect(shown).toBe(form.replace("%", "[redacted:secret]"));
  expect(redact(shown)).toBe(shown);
});

test("takes only the password out of a URL, and out of the digests of imported records", () => {
  for (const password of ["plum", "p@ss:w0rd!", "12345"])
    expect(redact(urlWith(password))).toBe(urlWith("[redacted:url-password]"));
  expect(digestOf({ text: urlWith("plum") })).toBe(digestOf({ text: urlWith("pear") }));
});

test("takes every line of a private key, however it is shown", () => {
  const encrypted = privateKey({ cipher: "aes-128-cbc", passphrase: "x" });
  for (const key of [privateKey(), privateKey({ type: "pkcs8" }), encrypted]) {
    const lines = key.trim().split("\n");
    const body = lines.filter((line) => /^[\w+/=]{8,}$/.test(line));
    for (const form of [
      key,
      JSON.stringify({ key }),
      lines.join("\r\n"),
      lines.join(" "),
      lines.map((line, at) => `   ${at + 1}\t${line}`).join("\n"),
      lines.map((line, at) => `a/key.pem:${at + 1}:${line}`).join("\n"),
      lines.slice(0, -2).join("\n"),
      lines.slice(-3).join("\n"),
    ]) {
      const shown = redact(form);
      expect(tracesIn(shown, body)).toEqual([]);
      expect(shown.split("\n")).toHaveLength(form.split("\n").length);
      expect(redact(shown)).toBe(shown);
    }
  }
});

test("leaves hashes, ids, base64, examples and code alone", () => {
  const innocent = [
    `commit ${hex(40)} cache_key=${hex(64)} ${randomUUID()} toolu_${noise(24)}`,
    randomBytes(30_000).toString("base64"),
    "const apiKey = configuration_of_the_provider; password: readPasswordFromKeychain()",
    "task-management-system-for-everyone-who-wants-one sk-learn-is-a-library-for-python",
    `${urlWith("${PASSWORD}")} ${urlWith("password")} http://localhost:3000?to=a@b.test`,
    'password: Uint8Array, password = base64Decode(x), password: user1.password2, password: "test1234"',
    "DB_PASSWORD=${DB_PASSWORD_2} API_KEY=process.env.S3_KEY_V2 SECRET_KEY=/run/secrets/a1b2c3d4e5",
    `PWD=/u/app2025x next_token=${noise(30)} GPG_KEY=${hex(40)} docker run -u 1000:100000 curl x`,
    `ghp_${"x".repeat(36)} ssh://git@host.test:22/a`,
  ];
  for (const text of innocent) expect(redact(text)).toBe(text);
});

test("redacts keys and named fields of data, and gives back clean data itself", () => {
  const clean = { list: [1, null, { text: "plain" }] };
  expect(redactor.data(clean)).toBe(clean);
  expect(redactor.data({ [TOKEN]: [TOKEN], api_key: hex(32), key: hex(32) })).toEqual({
    [MARK]: [MARK],
    api_key: "[redacted:secret]",
    key: hex(32),
  });
});

test("the filter finds the same runs as a plain expression", () => {
  for (let round = 0; round < 200; round++) {
    const text = noise(round, round, `${"a_-Z9".repeat(8)} šé`);
    const runs = [...text.matchAll(/[\w-]{20,}/g)];
    expect(longRuns(text, lowBytesOf(text))).toEqual(
      runs.flatMap((run) => [run.index, run.index + run[0].length]),
    );
  }
});

test("hostile text takes no longer than its length warrants", () => {
  const [begin, end] = ["BEGIN", "END"].map((word) => `-----${word} PRIVATE ${"KEY"}-----`);
  const long = "a".repeat(30);
  const units = [
    "://a:",
    "secret=",
    "curl -u a:",
    `eyJ${long}.`,
    `secret=${long}/`,
    begin + "\\n".repeat(90),
    `\nA\n${end}`,
  ];
  const started = process.cpuUsage();
  for (const unit of units) redact(`${unit.repeat(5e5 / unit.length)}@`);
  expect(process.cpuUsage(started).user).toBeLessThan(5e6);
});

test("an excerpt shows no part of a secret that lies across one of its cuts", () => {
  for (const filler of [100, 100_000]) {
    const excerpt = new Excerpt(100);
    excerpt.add(Buffer.from(`${"é".repeat(15)} ${TOKEN}${" ".repeat(filler)}${TOKEN}`));
    excerpt.add(Buffer.from(".".repeat(30)));
    expect(excerpt.text(redactor)).toBe(
      `${"é".repeat(15)} ${MARK}\n[${filler + 41} bytes are left out.]\n${MARK}${".".repeat(30)}`,
    );
  }
});
