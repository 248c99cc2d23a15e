import { treeOf } from "../store/branch.ts";
import type { Draft } from "../store/draft.ts";
import { GitAdapter } from "../store/isomorphic-git.ts";
import type { Store } from "../store/store.ts";
import { commitRevision, memoryRef } from "./revisions.ts";

/**
 * Works out the merge of project `from`'s notes into project `into`'s. The function that it returns
 * commits that, or throws `CONFLICT` if either memory has changed meanwhile.
 */
export async function prepareProjectMerge(
  store: Store,
  from: string,
  into: string,
): Promise<(draft: Draft) => void> {
  const [source, target] = [memoryRef("project", from), memoryRef("project", into)];
  const [theirs, ours] = store.refs([source, target]);
  const adapter = new GitAdapter(store);
  let tree = ours ? undefined : treeOf(store, theirs);
  if (ours && theirs) {
    const { merge } = (await import("isomorphic-git")).default;
    const options = { allowUnrelatedHistories: true, fastForward: false, noUpdateBranch: true };
    ({ tree } = await merge({
      ...adapter.options,
      ...options,
      ours,
      theirs,
      author: { name: "reverie" },
    }));
  }

  return (draft) => {
    draft.update(source, { from: theirs, to: theirs });
    if (!tree) return;
    adapter.saveTo(draft);
    const summary = `Take in the notes of project ${from}`;
    commitRevision(
      draft,
      target,
      { tree, parents: [ours, theirs], kind: "link", summary },
      store.now(),
    );
  };
}
