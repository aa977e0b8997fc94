/** A request that got no whole reply. Its message names no address, so it is fit for any caller. */
export class HttpError extends Error {
  override name = 'HttpError';
  readonly kind: 'timeout' | 'cancelled' | 'failed';
  /** False only where no byte of the request was sent. */
  readonly mayHaveArrived: boolean;

  constructor(kind: HttpError['kind'], message: string, mayHaveArrived: boolean) {
    super(message);
    this.kind = kind;
    this.mayHaveArrived = mayHaveArrived;
  }
}

const PROXY_REFUSED = 'the HTTP proxy did not let the request through';

const REASONS: readonly [RegExp, string][] = [
  [/^ECONNREFUSED$/, 'the connection was refused'],
  [/^(?:ENOTFOUND|EAI_)/, 'the host name could not be resolved'],
  [/^E(?:HOST|NET)UNREACH$/, 'the host cannot be reached'],
  [/^(?:ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)$/, 'the connection timed out'],
  [/^(?:ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH)$/, 'the connection was lost'],
  [/CERT|^UNABLE_TO_/, 'the TLS certificate was not accepted'],
  [/^ERR_(?:SSL|TLS)|^EPROTO$/, 'the TLS handshake failed'],
  [/^UND_ERR_(?:PRX|ABORTED)/, PROXY_REFUSED],
  [/^UND_ERR_HEADERS_OVERFLOW$/, 'the headers of the reply are too large'],
  [
    /^(?:UND_ERR_INVALID_ARG|UND_ERR_NOT_SUPPORTED|ERR_INVALID_URL)$/,
    'a header or URL cannot be sent over HTTP',
  ],
  [/^(?:Z_|ZSTD_|ERR__?ERROR_)/, 'the reply could not be decompressed'],
  [/^UNKNOWN_ENCODING$/, 'the reply is compressed more than once, or in a way that was not asked for'],
  [/^(?:HPE_|HTTPParserError)/, 'the reply is not valid HTTP'],
];

export const codeOf = (error: Error): string => (error as NodeJS.ErrnoException).code ?? error.name;

/** Puts a failure into words by its code alone, since the original message may hold an address. */
export function toHttpError(error: Error, mayHaveArrived: boolean): HttpError {
  // undici files a proxy's refusal of a plain request under bad arguments.
  if (error.message.startsWith('Proxy Authentication Required'))
    return new HttpError('failed', PROXY_REFUSED, false);
  const code = codeOf(error);
  const reason = REASONS.find(([pattern]) => pattern.test(code))?.[1] ?? 'the request failed';
  return new HttpError('failed', code.startsWith('UND_') ? reason : `${reason} (${code})`, mayHaveArrived);
}
