import { useState } from 'preact/hooks';
import type { ProxyStatus, Status } from '../../src/admin/shapes.ts';
import { isError } from '../../src/model/diagnostic.ts';
import { api, path } from '../api.ts';
import { formatNumber } from '../format.ts';
import { useAction } from '../hooks.ts';
import { Confirm } from '../parts/confirm.tsx';
import { Connect, endpointOf } from '../parts/connect.tsx';
import { Heading } from '../parts/heading.tsx';
import { Diagnostics, Empty, Failure, Remarks } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { proxyLink } from '../session.ts';

const STATES = {
  serving: ['ok', 'Serving'],
  stale: ['warning', 'Serving its last good catalog'],
  inactive: ['', 'Inactive'],
  failed: ['error', 'Not served'],
};

const AUTH = { none: 'Open', keys: 'API key', jwt: 'OAuth' };

export function State({ proxy }: { proxy: ProxyStatus }) {
  const [tone, text] = STATES[proxy.state];
  return <span class={`badge ${tone}`}>{text}</span>;
}

function Card({ status, proxy }: { status: Status; proxy: ProxyStatus }) {
  const facts = [
    [proxy.search ? 'Tools to search' : 'Tools', formatNumber(proxy.tools)],
    ['Tokens, about', formatNumber(proxy.tokens)],
    ['Access', AUTH[proxy.auth]],
  ];
  const diagnostics = status.diagnostics.filter((each) => each.proxy === proxy.id);

  return (
    <li class="panel stack">
      <div class="card-top">
        <div>
          <h2>
            <a href={proxyLink(proxy.id, 'tools')}>{proxy.id}</a> <State proxy={proxy} />
          </h2>
          <code class="muted">{endpointOf(status, proxy)}</code>
        </div>
        <dl class="facts">
          {facts.map(([term, value]) => (
            <div>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </div>
      <ul class="sources" aria-label="Sources">
        {proxy.sources.map(({ id, kind, state, reason }) => (
          <li data-state={state}>
            {id}{' '}
            <span class="muted">
              {kind === 'rest' ? 'REST API' : 'MCP server'}, {state}
              {reason && `: ${reason}`}
            </span>
          </li>
        ))}
      </ul>
      <Diagnostics list={diagnostics.filter(isError)} />
      <Remarks list={diagnostics.filter((each) => !isError(each))} />
      <details>
        <summary>Connect a client</summary>
        <Connect status={status} proxy={proxy} />
      </details>
    </li>
  );
}

interface Props {
  status: Status;
  refresh: () => Promise<void>;
}

function UnusedApis({ status, refresh }: Props) {
  const [doomed, setDoomed] = useState<string>();
  const { run, error } = useAction();
  function answer(yes: boolean) {
    if (yes) run(() => api(path`tyk/apis/oas/${doomed!}`, { method: 'DELETE' }).then(refresh));
    setDoomed(undefined);
  }
  const rows = status.unusedApis.map((id) => [
    <code>{id}</code>,
    <button aria-label={`Delete ${id}`} onClick={() => setDoomed(id)}>
      Delete
    </button>,
  ]);
  return (
    <>
      <Failure error={error} />
      {rows.length > 0 && <Table title="APIs that no proxy uses" columns={['API', '#Action']} rows={rows} />}
      {doomed && (
        <Confirm title={`Delete ${doomed}?`} action="Delete the API" onAnswer={answer}>
          Its saved document and credentials are removed. This cannot be undone.
        </Confirm>
      )}
    </>
  );
}

export function Proxies({ status, refresh }: Props) {
  const ids = new Set(status.proxies.map(({ id }) => id));
  return (
    <>
      <Heading title="Proxies" lead="Each is an MCP endpoint that serves one catalog of tools.">
        <a class="button primary" href="#/new">
          Create a proxy
        </a>
      </Heading>
      <Diagnostics
        list={status.diagnostics.filter(({ proxy, code }) => !ids.has(proxy ?? '') && code !== 'unused-api')}
      />
      {ids.size === 0 ? (
        <Empty title="There are no proxies yet.">
          <p>Make one from an OpenAPI document or a remote MCP server.</p>
        </Empty>
      ) : (
        <ul class="stack">
          {status.proxies.map((proxy) => (
            <Card key={proxy.id} status={status} proxy={proxy} />
          ))}
        </ul>
      )}
      <UnusedApis status={status} refresh={refresh} />
    </>
  );
}
