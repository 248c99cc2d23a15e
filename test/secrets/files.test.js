import { edit, grep, newProject, read, refused, shell, write } from "../tools/support.js";
import { MARK, noise, TOKEN, tracesIn, urlWith } from "./support.js";

const ENV = `é=1\nT=${TOKEN}\nB=2\n`;

test("a model sees marks, and can edit all but the secret", async () => {
  const project = await newProject({ ".env": ENV });
  const shown = ENV.replace(TOKEN, MARK);
  expect(await project.turn([read(".env"), shell("cat .env"), grep(TOKEN.slice(0, 9))])).toEqual([
    shown,
    shown,
    "No matches.",
  ]);
  const harmful = [
    write(".env", `${shown}C=3\n`),
    edit(".env", `T=${MARK}\nB=2`, `T=${MARK}\nB=3`),
    edit(".env", TOKEN, MARK),
  ];
  expect(await project.turn(harmful)).toEqual(harmful.map(() => refused("lost.*Use edit_file")));
  expect(await project.turn([edit(".env", "T=gh", "T=")])).toEqual([refused("not found")]);
  expect(project.textOf(".env")).toBe(ENV);

  await project.turn([edit(".env", "B=2", "B=p"), edit(".env", "p", "q", { replace_all: true })]);
  expect(project.textOf(".env")).toBe(ENV.replace("B=2", "B=q"));
  expect(await project.turn([write("copy", shown)])).toEqual([
    expect.stringContaining("as that very text"),
  ]);
});

test("a password that is not ASCII is guarded too", async () => {
  const project = await newProject({ url: urlWith("voilà") });
  const [shown] = await project.turn([read("url")]);
  expect(await project.turn([write("url", shown)])).toEqual([refused("would be lost")]);
});

test("diffs are redacted, while files and checkpoints keep their bytes", async () => {
  const other = ["ghp", noise(36, "other")].join("_");
  const requests = [];
  const onPermission = (request) => requests.push(request) && "always";
  const project = await newProject({ ".env": ENV }, { permissionMode: "ask", onPermission });
  const { reverie, session } = project;
  await project.turn([read(".env"), write(".env", `T=${other}\n`), shell(`true ${TOKEN}`)]);
  expect(project.textOf(".env")).toBe(`T=${other}\n`);
  expect(tracesIn(JSON.stringify(project.model.requests), [TOKEN, other])).toEqual([]);

  const sides = [ENV.replace(TOKEN, MARK), "T=[redacted:new-github-token]\n"];
  expect([requests[0].before, requests[0].after].map(String)).toEqual(sides);
  expect(requests[1]).toMatchObject({ command: `true ${TOKEN}`, rule: undefined });
  const [change] = (await reverie.checkpoints(session.id)).items[0].changes;
  expect(reverie.redactedContents(change).map(String)).toEqual(sides);
  await reverie.rewind(session);
  expect(project.textOf(".env")).toBe(ENV);
});
