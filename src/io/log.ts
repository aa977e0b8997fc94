export type Fields = Readonly<Record<string, string | number | boolean | undefined>>;

/** Where a gateway reports. Messages and fields may hold users' text, but never a secret. */
export interface Log {
  info(message: string, fields?: Fields): void;
  warn(message: string, fields?: Fields): void;
  error(message: string, fields?: Fields): void;
}

export const SILENT: Log = { info() {}, warn() {}, error() {} };
