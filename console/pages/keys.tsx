import { useState } from 'preact/hooks';
import type { AccessView, KeyView, PolicyView, Status } from '../../src/admin/shapes.ts';
import type { Grant, Rate } from '../../src/model/access.ts';
import { api, path } from '../api.ts';
import { formatNumber } from '../format.ts';
import { useAction, useLoad } from '../hooks.ts';
import { Code } from '../parts/code.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Field, submitting } from '../parts/field.tsx';
import { Heading } from '../parts/heading.tsx';
import { Empty, Failure, Loaded } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';

const formatRate = ({ rate, per }: Rate): string => `${formatNumber(rate)} in ${formatNumber(per)} s`;

const describeRates = ({ rateLimit, quota }: Pick<Grant, 'rateLimit' | 'quota'>): string[] =>
  [rateLimit && `at most ${formatRate(rateLimit)}`, quota && `a quota of ${formatRate(quota)}`].filter(
    (each) => each !== undefined,
  );

function describeGrant(grant: Grant): string {
  const rules = Object.entries(grant.rules).flatMap(([kind, { allowed, blocked }]) => [
    ...(allowed ? [allowed.length > 0 ? `only the ${kind} ${allowed.join(', ')}` : `no ${kind}`] : []),
    ...(blocked.length > 0 ? [`not the ${kind} ${blocked.join(', ')}`] : []),
  ]);
  const limits = grant.limits.map((limit) => `${limit.name} at most ${formatRate(limit)}`);
  return [...(rules.length > 0 ? rules : ['everything']), ...limits, ...describeRates(grant)].join('; ');
}

function Policy({ id, policy }: { id: string; policy?: PolicyView }) {
  return (
    <div>
      <code>{id}</code>
      {!policy && <small class="wrong">There is no such policy.</small>}
      {Object.entries(policy?.proxies ?? {}).map(([proxy, grant]) => (
        <small>
          On {proxy}: {describeGrant(grant)}
        </small>
      ))}
      <small>{describeRates(policy ?? {}).join('; ')}</small>
    </div>
  );
}

function NewKey({
  status,
  policies,
  onMade,
}: {
  status: Status;
  policies: PolicyView[];
  onMade: (made: Made) => void;
}) {
  const [alias, setAlias] = useState('');
  const [choice, setChoice] = useState('');
  const [day, setDay] = useState('');
  const { run, isBusy, error } = useAction();
  // A key is of no use without a policy, so one that opens a whole proxy can be made along with it.
  const offers = new Map(status.proxies.map(({ id }) => [`${id}-all`, id]));
  for (const { id } of policies) offers.delete(id);

  async function make() {
    const proxy = offers.get(choice);
    const policy = proxy && {
      id: choice,
      name: `Everything on ${proxy}`,
      active: true,
      access_rights: { [proxy]: { api_id: proxy } },
    };
    if (policy) await api('tyk/policies', { method: 'POST', body: policy });
    const expires = day ? new Date(`${day}T23:59:59`).getTime() / 1000 : undefined;
    try {
      onMade(
        await api<Made>('tyk/keys', { method: 'POST', body: { alias, apply_policies: [choice], expires } }),
      );
    } catch (failure) {
      if (policy) await api(path`tyk/policies/${choice}`, { method: 'DELETE' }).catch(() => {});
      throw failure;
    }
    setAlias('');
  }
  const options = [
    ['', 'Choose one'] as const,
    ...policies.map(({ id }) => [id, id] as const),
    ...[...offers].map(([id, proxy]) => [id, `New policy: everything on ${proxy}`] as const),
  ];
  return (
    <form class="panel stack" onSubmit={submitting(() => run(make))}>
      <div class="new-key">
        <Field
          label="Name"
          mono
          required
          placeholder="support-bot"
          value={alias}
          onChange={(value) => setAlias(value.trim())}
        />
        <Field label="Policy" required options={options} value={choice} onChange={setChoice} />
        <Field label="Last day (optional)" type="date" value={day} onChange={setDay} />
        <button class="primary" aria-disabled={isBusy}>
          Make a key
        </button>
      </div>
      <Failure error={error} />
    </form>
  );
}

interface Made {
  key: string;
  alias: string;
}

function Expiry({ expires }: Pick<KeyView, 'expires'>) {
  if (expires === undefined) return <>Never</>;
  if (expires <= Date.now()) return <span class="badge error">expired</span>;
  return <>{new Date(expires).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' })}</>;
}

export function Keys({ status }: { status: Status }) {
  const access = useLoad((signal) => api<AccessView>('admin/access', { signal }), []);
  const [made, setMade] = useState<Made>();
  const [doomed, setDoomed] = useState<string>();
  const { run, error } = useAction();
  async function revoke(id: string) {
    await api(path`tyk/keys/${id}`, { method: 'DELETE' });
    if (made?.alias === id) setMade(undefined);
    access.reload();
  }
  function answer(yes: boolean) {
    if (yes) run(() => revoke(doomed!));
    setDoomed(undefined);
  }
  function onMade(latest: Made) {
    setMade(latest);
    access.reload();
  }
  const cellsOf = ({ id, policies, expires, editable }: KeyView) => [
    <code>{id}</code>,
    policies.map((name) => (
      <Policy id={name} policy={access.data?.policies.find((each) => each.id === name)} />
    )),
    <Expiry expires={expires} />,
    editable ? (
      <button aria-label={`Revoke ${id}`} onClick={() => setDoomed(id)}>
        Revoke
      </button>
    ) : (
      <span class="muted">Read-only</span>
    ),
  ];
  return (
    <>
      <Heading title="Keys" lead="A key opens the proxies that ask for one, as far as its policies allow." />
      <Loaded load={access} what="the keys">
        {({ keys, policies }) => (
          <>
            {status.writable && <NewKey status={status} policies={policies} onMade={onMade} />}
            {made && (
              <div class="panel stack">
                <p role="alert">Copy this key now. Only its hash is stored, so it cannot be shown again.</p>
                <Code wrap title={`Key of ${made.alias}`} text={made.key} />
              </div>
            )}
            <Failure error={error} />
            {keys.length === 0 ? (
              <Empty title="There are no keys yet." />
            ) : (
              <Table
                title="All keys"
                columns={['Name', 'Policies', 'Expires', '#Action']}
                rows={keys.map(cellsOf)}
              />
            )}
          </>
        )}
      </Loaded>
      {doomed && (
        <Confirm title={`Revoke ${doomed}?`} action="Revoke the key" onAnswer={answer}>
          Whoever uses it is turned away at once. This cannot be undone.
        </Confirm>
      )}
    </>
  );
}
