import { isHttpUrl } from '../model/http.ts';

/** Why a text is no address of an upstream, without quoting it: a URL may hold a secret. */
export function urlFault(text: string): string | undefined {
  if (!isHttpUrl(text) || !URL.canParse(text)) return 'must be a URL that starts with http:// or https://';
  const { username, password } = new URL(text);
  return username || password
    ? 'must not hold a user name or password; give those as basic authentication'
    : undefined;
}

/** Where a proxy is served, unless it has a listen path. */
export const endpointOf = (id: string): string =>
  id === 'default' ? '/mcp' : `/${encodeURIComponent(id)}/mcp`;
