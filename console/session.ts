import { useEffect, useState } from 'preact/hooks';

// The secret lasts as long as the tab. Unlike a cookie, it goes with no request that another site makes.
const ITEM = 'pegboard-secret';
const CHANGE = 'pegboard-session';

export const storedSecret = (): string | undefined => sessionStorage.getItem(ITEM) ?? undefined;

export function signIn(secret: string): void {
  sessionStorage.setItem(ITEM, secret);
  dispatchEvent(new CustomEvent(CHANGE));
}

export function signOut(reason?: string): void {
  sessionStorage.removeItem(ITEM);
  dispatchEvent(new CustomEvent(CHANGE, { detail: reason }));
}

export interface Session {
  secret?: string;
  /** Why the last one ended. */
  reason?: string;
  /** The page's address, from the fragment. */
  address: URL;
}

function read(reason?: string): Session {
  const linked = /^#secret=(.+)/.exec(location.hash)?.[1];
  if (linked) {
    sessionStorage.setItem(ITEM, new URLSearchParams(`=${linked.replaceAll('+', '%2B')}`).get('') ?? '');
    history.replaceState(null, '', '#/');
  }
  const address = new URL(`${location.origin}/${location.hash.replace(/^#\/*/, '')}`);
  return { secret: storedSecret(), reason, address };
}

/** A link with `#secret=` signs in, and the secret then leaves the address. */
export function useSession(): Session {
  const [session, setSession] = useState(() => read());
  useEffect(() => {
    const update = (event: Event) =>
      setSession(read((event as CustomEvent<string | undefined>).detail ?? undefined));
    for (const type of [CHANGE, 'hashchange']) addEventListener(type, update);
    return () => [CHANGE, 'hashchange'].forEach((type) => removeEventListener(type, update));
  }, []);
  return session;
}

export const proxyLink = (id: string, page: 'tools' | 'try' | 'connect'): string =>
  `#/proxies/${encodeURIComponent(id)}/${page}`;

/** A choice that is kept in the page's address, without filling the history. */
export function useAddressed(name: string): [string | undefined, (value: string) => void] {
  const readValue = () => new URLSearchParams(location.hash.split('?')[1]).get(name) ?? undefined;
  const [value, setValue] = useState(readValue);
  useEffect(() => {
    const [page] = location.hash.split('?');
    function write() {
      if (value !== undefined && location.hash.split('?')[0] === page)
        history.replaceState(null, '', `${page}?${new URLSearchParams({ [name]: value })}`);
    }
    const follow = () => setValue(readValue());
    // Browsers limit how often the address may change, and an arrow key repeats faster.
    const timer = setTimeout(write, 300);
    addEventListener('hashchange', follow);
    return () => {
      clearTimeout(timer);
      removeEventListener('hashchange', follow);
    };
  }, [name, value]);
  return [value, setValue];
}
