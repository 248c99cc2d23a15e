// The folders of one run: a home, a second machine's home, their remote, and a checkout a worker.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { openReverie } from "../../dist/index.js";
import { git } from "../../test/support/git.js";

export function siteAt(root) {
  return {
    root,
    home: join(root, "home"),
    gitDir: join(root, "home", "store.git"),
    peer: join(root, "peer"),
    remote: join(root, "remote.git"),
    checkout: (seat) => join(root, `checkout-${seat}`),
    open({ home = this.home, seat = 0, ...options } = {}) {
      return openReverie({ home, cwd: this.checkout(seat), userHome: root, ...options });
    },
  };
}

/** All checkouts are of one project, so that the workers contend for its branches. */
export function newSite(root, seats) {
  const site = siteAt(root);
  mkdirSync(root, { recursive: true });
  git(root, "init", "--bare", site.remote);
  for (let seat = 0; seat < seats; seat++) {
    git(root, "init", "--template=", site.checkout(seat));
    git(site.checkout(seat), "remote", "add", "origin", "https://example.com/app.git");
  }
  return site;
}
