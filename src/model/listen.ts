export interface ListenOptions {
  /** `server.host` unless given, which is 127.0.0.1 unless set. */
  readonly host?: string | undefined;
  /** `server.port` unless given, which is 8080 unless set. 0 picks a free one. */
  readonly port?: number | undefined;
  /** Serves proxies that have no authentication beyond loopback too. */
  readonly allowAnonymous?: boolean | undefined;
}
