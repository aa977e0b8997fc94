import { useEffect } from 'preact/hooks';
import type { Status } from '../src/admin/shapes.ts';
import { api } from './api.ts';
import { forgetUnsaved, useLoad } from './hooks.ts';
import icon from './icon.svg';
import { Activity } from './pages/activity.tsx';
import { Keys } from './pages/keys.tsx';
import { NewProxy } from './pages/new-proxy.tsx';
import { Proxies } from './pages/proxies.tsx';
import { ProxyPage } from './pages/proxy.tsx';
import { SignIn } from './pages/sign-in.tsx';
import { Heading } from './parts/heading.tsx';
import { Empty, Loaded } from './parts/states.tsx';
import { signOut, useSession } from './session.ts';

const SECTIONS = [
  ['proxies', 'Proxies'],
  ['new', 'New proxy'],
  ['activity', 'Activity'],
  ['keys', 'Keys'],
];

function Page({ parts, status, refresh }: { parts: string[]; status: Status; refresh: () => Promise<void> }) {
  const [section, id, tab = 'tools'] = parts;
  const proxy = status.proxies.find((each) => encodeURIComponent(each.id) === id);
  if (section === 'proxies' && !id) return <Proxies status={status} refresh={refresh} />;
  if (section === 'proxies' && proxy) return <ProxyPage key={id} {...{ proxy, tab, status, refresh }} />;
  if (section === 'new') return <NewProxy status={status} refresh={refresh} />;
  if (section === 'activity') return <Activity />;
  if (section === 'keys') return <Keys status={status} />;
  return (
    <>
      <Heading title="Not found" />
      <Empty title="There is nothing at this address.">
        <a href="#/">See all proxies</a>
      </Empty>
    </>
  );
}

function Shell({ address }: { address: URL }) {
  const load = useLoad((signal) => api<Status>('admin/status', { signal, seconds: 15 }), [], { every: 3000 });
  const parts = (address.pathname.slice(1) || 'proxies').split('/');
  const refresh = async () => load.replace(await api<Status>('admin/status'));
  useEffect(() => {
    scrollTo(0, 0);
  }, [address.pathname]);
  function leave() {
    forgetUnsaved();
    signOut();
  }
  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <img src={icon} alt="" width="24" height="24" />
          Pegboard
        </a>
        <nav aria-label="Main">
          {SECTIONS.map(([section, label]) => (
            <a href={`#/${section}`} aria-current={section === parts[0] ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <button class="quiet" onClick={leave}>
          Sign out
        </button>
      </header>
      <main>
        {load.data && load.error && (
          <p class="notice warning" role="alert">
            {load.error.message} Trying again; your edits are kept.
          </p>
        )}
        <Loaded load={load.data ? { ...load, error: undefined } : load} what="the gateway's status">
          {(status) => <Page parts={parts} status={status} refresh={refresh} />}
        </Loaded>
      </main>
    </>
  );
}

export function App() {
  const { secret, reason, address } = useSession();
  return secret ? <Shell key={secret} address={address} /> : <SignIn reason={reason} />;
}
