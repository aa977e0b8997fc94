import type { Difference } from '../catalog/records.ts';
import type { Assessment } from '../gateway/stage.ts';
import { disarm } from '../io/disarm.ts';
import { columns, digits, print, styleFor } from './style.ts';

const MAX_HARMLESS = 20;

export type ProxyDifference = Difference & { proxy: string };

/** How each proxy without hard errors differs from the lock. */
export const differencesIn = ({ ready }: Assessment): ProxyDifference[] =>
  ready.flatMap((snapshot) =>
    snapshot.differences().map((difference) => ({ proxy: snapshot.config.id, ...difference })),
  );

/** Prints every difference, but for the tail of a long run of additions. */
export function printDifferences(differences: readonly ProxyDifference[]): void {
  const { bold, dim, red } = styleFor(process.stdout);
  for (const [proxy, own] of Map.groupBy(differences, (difference) => difference.proxy)) {
    const added = own.filter(({ kind }) => kind === 'added');
    const shown = [...own.filter(({ kind }) => kind !== 'added'), ...added.slice(0, MAX_HARMLESS)];
    const rows = shown.map(({ kind, name, detail, breaksCallers }) =>
      [`  ${kind}`, name, detail, breaksCallers ? 'breaks callers' : ''].map(disarm),
    );
    const rest =
      added.length > MAX_HARMLESS ? [`  … and ${digits(added.length - MAX_HARMLESS)} more added`] : [];
    const title = `Since the lock${proxy === 'default' ? '' : `, in proxy ${disarm(JSON.stringify(proxy))}`}:`;
    print(process.stdout, [bold(title), ...columns(rows, [String, bold, dim, red]), ...rest, '']);
  }
}
