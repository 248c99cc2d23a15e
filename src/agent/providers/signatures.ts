/** Several kinds of proof share the `signature` of a reasoning block, so each is tagged. */
export type SignatureKind = "thinking" | "redacted" | "gemini";

export function sign(kind: SignatureKind, proof: string): string {
  return `${kind}:${proof}`;
}

/** The proof in `signature`, if it is of this kind. No provider is sent another's. */
export function proofOf(kind: SignatureKind, signature: string | undefined): string | undefined {
  return signature?.startsWith(`${kind}:`) ? signature.slice(kind.length + 1) : undefined;
}
