import { useState } from 'preact/hooks';
import type { ProxyStatus, Status } from '../../src/admin/shapes.ts';
import { api, path } from '../api.ts';
import { useAction, useUnsaved } from '../hooks.ts';
import { Confirm } from '../parts/confirm.tsx';
import { Connect, endpointOf } from '../parts/connect.tsx';
import { Heading } from '../parts/heading.tsx';
import { Failure } from '../parts/states.tsx';
import { proxyLink } from '../session.ts';
import { State } from './proxies.tsx';
import { editsKey, Tools } from './tools.tsx';
import { Try } from './try.tsx';

const TABS = [
  ['tools', 'Tools'],
  ['try', 'Try'],
  ['connect', 'Connect'],
] as const;

interface Props {
  proxy: ProxyStatus;
  tab: string;
  status: Status;
  refresh: () => Promise<void>;
}

export function ProxyPage({ proxy, tab, status, refresh }: Props) {
  const [page, label] = TABS.find(([name]) => name === tab) ?? TABS[0];
  const [isAsking, setAsking] = useState(false);
  const [, setEdits] = useUnsaved(editsKey(proxy));
  const { run, error } = useAction();
  async function remove() {
    await api(path`tyk/mcps/${proxy.id}`, { method: 'DELETE' });
    setEdits(undefined);
    location.hash = '#/';
    await refresh();
  }
  function answer(yes: boolean) {
    setAsking(false);
    if (yes) run(remove);
  }
  const lead = (
    <>
      <code>{endpointOf(status, proxy)}</code>&ensp;
      <State proxy={proxy} />
    </>
  );
  return (
    <>
      <Heading title={proxy.id} step={label} lead={lead}>
        <div class="actions">
          <nav class="choice" aria-label="This proxy">
            {TABS.map(([name, text]) => (
              <a href={proxyLink(proxy.id, name)} aria-current={name === page ? 'page' : undefined}>
                {text}
              </a>
            ))}
          </nav>
          {proxy.editable && (
            <button class="quiet" onClick={() => setAsking(true)}>
              Delete
            </button>
          )}
        </div>
      </Heading>
      <Failure error={error} />
      {page === 'tools' && <Tools proxy={proxy} refresh={refresh} />}
      {page === 'try' && <Try proxy={proxy} />}
      {page === 'connect' && (
        <div class="panel">
          <Connect status={status} proxy={proxy} />
        </div>
      )}
      {isAsking && (
        <Confirm title={`Delete ${proxy.id}?`} action="Delete the proxy" onAnswer={answer}>
          Its clients lose their tools at once. The API behind it is kept.
        </Confirm>
      )}
    </>
  );
}
