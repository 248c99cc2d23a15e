import { normalizeRemote } from "../../src/projects/remote.ts";

test.each([
  "git@example.com:team/App.git",
  "example.com:/team/App",
  "ssh://git@EXAMPLE.com:22/team/App.git",
  "git+ssh://git@example.com/~/team/App.git/",
  "git://example.com:9418/team/App",
  "http://example.com:80//team/App/.git",
  "https://me:p%40ss@word@example.com:443/team/%41pp.git?token=secret#top",
  "me:secret@example.com:team/App",
  "helper::https://me:secret@example.com/team/App",
])("%s is one more spelling of the same remote", (address) => {
  expect(normalizeRemote(address)).toBe("example.com/team/App");
});

test.each([
  ["ssh://example.com:2222/app", "example.com:2222/app"],
  ["git@[::1]:app.git", "[::1]/app"],
  ["https://GitHub.com/Team/App", "github.com/team/app"],
  ["https://example.com/100%", "example.com/100%"],
  ["file:///srv/my%20app/.git", "file:/srv/my app"],
  ["/srv/a:b/.", "file:/srv/a:b"],
  ["../app/", "file:../app"],
  ["C:\\code\\app\\.git", "file:C:\\code\\app"],
  ["ext::ssh -p secret host", null],
  ["https://me:sec/ret@example.com/app", null],
])("%s becomes %s", (address, expected) => {
  expect(normalizeRemote(address)).toBe(expected);
});
