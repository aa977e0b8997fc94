/** Whom a credential stands for. */
export interface Identity {
  id: string;
  token?: string;
  scopes: ReadonlySet<string>;
  /** Absent where the whole proxy is open to the caller. */
  policies?: readonly string[];
  /** Milliseconds since 1970, after which the credential is checked anew. */
  until: number;
}

/** What is wrong with a credential, in words that hold nothing of it. */
export type Fault = string;

export const NO_SCOPES: ReadonlySet<string> = new Set();
