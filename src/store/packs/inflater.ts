import { constants, createInflate, inflateSync } from "node:zlib";

export interface Inflated {
  data: Buffer;
  /** How many bytes of the input the stream took up. A pack does not record that. */
  consumed: number;
}

/** What Node's own `inflateSync` drives. It is not documented, so it is tested before use. */
interface Engine {
  _handle: { writeSync(...args: (number | Buffer)[]): void };
  /** The room left in the output, and the input left over. */
  _writeState: Uint32Array;
  errored: Error | null;
  reset(): void;
  on(event: "error", listener: () => void): void;
  close(): void;
}

/** Inflates many small streams. Setting zlib up for each would take longer than inflating it. */
export class Inflater {
  #engine: Engine | undefined;

  /** Throws unless `input` has a whole stream at `start` that gives exactly `size` bytes. */
  inflate(input: Buffer, start: number, size: number): Inflated {
    return this.attempt(input, start, size) ?? inflatePlainly(input.subarray(start), size);
  }

  /** As {@link inflate}, but gives nothing if this way fails. The plain way says what is wrong. */
  attempt(input: Buffer, start: number, size: number): Inflated | undefined {
    const engine = (this.#engine ??= usableEngine());
    if (!engine) return undefined;
    // The spare byte shows a stream that is longer than it says.
    const output = Buffer.allocUnsafe(size + 1);
    const length = input.length - start;
    engine._handle.writeSync(constants.Z_FINISH, input, start, length, output, 0, size + 1);
    if (engine.errored || engine._writeState[0] !== 1) {
      // An engine is of no use after an error.
      this.close();
      return undefined;
    }
    const consumed = length - (engine._writeState[1] ?? 0);
    engine.reset();
    return { data: output.subarray(0, size), consumed };
  }

  close(): void {
    this.#engine?.close();
    this.#engine = undefined;
  }
}

function usableEngine(): Engine | undefined {
  const engine = createInflate() as unknown as Partial<Engine> & Pick<Engine, "on">;
  engine.on("error", () => {});
  const isKnown = typeof engine._handle?.writeSync === "function" && engine._writeState;
  return isKnown ? (engine as Engine) : undefined;
}

export function inflatePlainly(input: Buffer, size: number): Inflated {
  const { buffer, engine } = inflateSync(input, {
    info: true,
    chunkSize: Math.max(constants.Z_MIN_CHUNK, size + 1),
    maxOutputLength: size + 1,
  }) as unknown as { buffer: Buffer; engine: { bytesWritten: number } };
  if (buffer.length !== size) throw new RangeError("an entry is not of its stated size");
  return { data: buffer, consumed: engine.bytesWritten };
}
