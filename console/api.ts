import type { Diagnostic } from '../src/model/diagnostic.ts';
import { signOut, storedSecret } from './session.ts';

/** The address of the gateway, with a slash at its end. */
export const GATEWAY = new URL('..', location.href).href;

export const WRONG_SECRET = 'That is not the admin secret.';
const SECONDS_TO_WAIT = 120;

export class ApiError extends Error {
  /** 0 when there was no answer. */
  readonly status: number;
  readonly diagnostics: readonly Diagnostic[];

  constructor(status: number, message: string, diagnostics: readonly Diagnostic[] = []) {
    super(message);
    this.status = status;
    this.diagnostics = diagnostics;
  }
}

interface Options {
  method?: 'POST' | 'PUT' | 'DELETE';
  /** Text is sent as it is. */
  body?: object | string;
  ifMatch?: string;
  signal?: AbortSignal;
  secret?: string;
  seconds?: number;
}

/** Puts values into a path, each as one segment or query value. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(value)));

export async function exchange<T>(
  target: string,
  options: Options = {},
): Promise<{ data: T; etag?: string }> {
  const { method, body, ifMatch, signal, secret = storedSecret() ?? '', seconds = SECONDS_TO_WAIT } = options;
  const deadline = AbortSignal.timeout(seconds * 1000);
  let response: Response;
  let data: unknown;
  try {
    response = await fetch(GATEWAY + target, {
      method,
      headers: {
        // A header holds bytes, so the secret goes as UTF-8.
        'x-tyk-authorization': String.fromCodePoint(...new TextEncoder().encode(secret)),
        ...(ifMatch && { 'if-match': ifMatch }),
      },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
      signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
    });
    data = await response.json();
  } catch {
    throw new ApiError(0, 'The gateway does not answer.');
  }
  if (response.ok) return { data: data as T, etag: response.headers.get('etag') ?? undefined };
  const failure = data as { message?: string; diagnostics?: Diagnostic[]; error?: { message?: string } };
  // The listener too may answer 403, for a host or origin that it does not allow.
  if (response.status === 403 && failure.message !== undefined) {
    if (secret === storedSecret()) signOut(WRONG_SECRET);
    throw new ApiError(403, WRONG_SECRET);
  }
  const message = failure.message ?? failure.error?.message ?? `The gateway answered ${response.status}.`;
  throw new ApiError(response.status, message, failure.diagnostics);
}

export const api = async <T>(target: string, options?: Options): Promise<T> =>
  (await exchange<T>(target, options)).data;
