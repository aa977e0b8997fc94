import { makeKey } from '../../access/keys.ts';
import { UsageError } from '../../config/request.ts';

const UNITS = new Map(Object.entries({ m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }));

function expiryOf(text: string): string {
  const [, count, unit = ''] = /^(\d{1,5})([mhdw])$/.exec(text) ?? [];
  const day = /^\d{4}-\d\d-\d\d(?=T|$)/.exec(text)?.[0];
  // Date.parse rolls 31 February over into March.
  const isDate = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  const time = isDate ? Date.parse(text) : Date.now() + Number(count) * (UNITS.get(unit) ?? Number.NaN);
  if (time > Date.now()) return new Date(time).toISOString();
  throw new UsageError(
    '--expires needs a length of time, such as 12h or 30d, or a date in the future, such as 2030-01-31',
  );
}

/** Makes an API key. It is printed once and kept nowhere. */
export async function run({
  id,
  policy = [],
  expires,
}: {
  id?: string;
  policy?: string[];
  expires?: string;
}): Promise<number> {
  const { key, hash } = makeKey();
  // JSON is YAML, and quotes whatever an id may hold.
  const fields = Object.entries({
    id: id ?? `key-${hash.slice(-8)}`,
    hash,
    policies: policy,
    expires: expires && expiryOf(expires),
  });
  const entry = fields.flatMap(([name, value]) =>
    value === undefined ? [] : `${name}: ${JSON.stringify(value)}`,
  );
  process.stdout.write(`${key}\n\nkeys:\n  - ${entry.join('\n    ')}\n`);
  process.stderr.write(
    '\nThe first line is the key, which is shown only now. Clients send it as "Authorization: Bearer KEY".\n' +
      'Put the rest into pegboard.yaml, and set `auth: keys`.\n' +
      (policy.length > 0
        ? ''
        : 'A key opens only the proxies that its policies name, so fill in `policies`.\n'),
  );
  return 0;
}
