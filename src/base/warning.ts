/** Something that went wrong without stopping the work that was asked for. */
export interface Warning {
  readonly message: string;
  readonly hint?: string;
}

export type OnWarning = (warning: Warning) => void;
