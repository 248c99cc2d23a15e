/**
 * A shared remote never gets a branch of memory or state, whose histories hold private things. It
 * gets these two kinds, which are made for it from nothing but what may leave.
 */

/** `published/<project>/<home>`: the notes of one home. No one else's are ever merged into it. */
const PUBLISHED_REFS = "refs/heads/published/";
/** `boards/<project>`: tasks, labels and removals, which the team has in common. */
export const BOARD_REFS = "refs/heads/boards/";

export function publishedRef(project: string, home: string): string {
  return `${PUBLISHED_REFS}${project}/${home}`;
}

/** The project that one of these branches is of, and the home that publishes it. */
export function parseSharedRef(
  ref: string,
): { project: string; home?: string | undefined } | undefined {
  const [, board, project = board, home] =
    /^refs\/heads\/(?:boards\/(prj_\w{1,60})|published\/(prj_\w{1,60})\/(\w{1,64}))$/.exec(ref) ??
    [];
  return project ? { project, home } : undefined;
}
