/** A file's name is bytes, and need not be text. */

/** Below a workspace's root, with `/` between names. Each character stands for one byte. */
export type RawPath = string;

const ASCII = /^[\0-\x7f]*$/;

export function rawPath(text: string): RawPath {
  return ASCII.test(text) ? text : Buffer.from(text).toString("latin1");
}

/** For people. Bytes that are not UTF-8 show as U+FFFD. */
export function shownPath(path: RawPath): string {
  return ASCII.test(path) ? path : Buffer.from(path, "latin1").toString();
}

/** What to give the file system. */
export function onDisk(root: string, path: RawPath): string | Buffer {
  if (ASCII.test(path)) return `${root}/${path}`;
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
}

/** The folders that lead to `path`, outermost first. */
export function ancestorsOf(path: RawPath): RawPath[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** In any letter case, since some file systems ignore that. */
export function isInGitFolder(path: RawPath): boolean {
  return /(^|\/)\.git(\/|$)/i.test(path);
}
