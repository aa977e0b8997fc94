import { locate } from '../../config/places/locate.ts';
import type { Assessment } from '../../gateway/stage.ts';
import { disarm } from '../../io/disarm.ts';
import { type Diagnostic, isError } from '../../model/diagnostic.ts';
import { type Flags, withInputs } from '../open.ts';
import { distinct, printDiagnostics, repairsIn, shortPath } from '../print-diagnostics.ts';
import { differencesIn, printDifferences, type ProxyDifference } from '../print-differences.ts';
import { columns, count, print, styleFor } from '../style.ts';

type CheckFlags = Flags & { json?: boolean; fix?: boolean };

const isFixable = (diagnostic: Diagnostic): boolean =>
  isError(diagnostic) && diagnostic.fix?.list !== undefined;

function printRepairs(diagnostics: readonly Diagnostic[]): void {
  const { bold, dim } = styleFor(process.stdout);
  const repairs = distinct(repairsIn(diagnostics));
  const hasOneFile = repairs.every(({ at }) => at?.file === repairs[0]!.at?.file);
  const rows = repairs.map(({ subject = '', message, at }) =>
    [`  ${hasOneFile || !at ? '' : `${shortPath(at.file)}  `}${subject}`, message].map(disarm),
  );
  if (rows.length > 0)
    print(process.stdout, [bold('Names adjusted to be legal and unique:'), ...columns(rows, [dim]), '']);
}

function printVerdict(
  { diagnostics, ready, config }: Assessment,
  differences: readonly ProxyDifference[],
  isOk: boolean,
  flags: CheckFlags,
): void {
  const { red, green } = styleFor(process.stdout);
  const errors = distinct(diagnostics.filter(isError));
  const warnings = distinct(diagnostics.filter(({ severity }) => severity === 'warning')).length;
  const tools = ready.reduce((sum, snapshot) => sum + snapshot.tools.size, 0);
  const parts = [
    errors.length > 0
      ? count(errors.length, 'error')
      : `${count(tools, 'tool')} in ${count(ready.length, 'proxy', 'proxies')}, no errors`,
    warnings > 0 && count(warnings, 'warning'),
    differences.length > 0 && `${count(differences.length, 'difference')} from the lock`,
  ];
  const fixable = errors.filter(isFixable).length;
  const isBare = config.proxies.some(({ sources }) =>
    sources.some(({ selection }) => !selection.primitivesAt),
  );
  const advice = [
    fixable > 0 &&
      `\`pegboard check --fix\` resolves ${fixable === errors.length ? (fixable === 1 ? 'it' : 'them all') : count(fixable, 'error')}.`,
    isBare &&
      errors.some(({ fix }) => fix && !fix.list) &&
      'These inputs have no place for overrides. `pegboard init` writes a pegboard.yaml that has.',
    flags.frozen && differences.length > 0 && 'If these changes are intended, run `pegboard lock`.',
  ];
  print(process.stdout, [
    `${isOk ? green('✓') : red('✗')} ${parts.filter(Boolean).join(', ')}.`,
    ...advice.filter((line) => typeof line === 'string'),
  ]);
}

export const run = (inputs: string[], flags: CheckFlags): Promise<number> =>
  // Never `frozen` itself: the differences say all that withholding would.
  withInputs(inputs, flags, { lock: 'read' }, async (gateway) => {
    const fixes = flags.fix ? gateway.report.diagnostics.filter(isFixable) : [];
    if (fixes.length > 0) {
      const files = await (await import('../../config/fix/write-fixes.ts')).writeFixes(fixes);
      print(process.stderr, [
        `Wrote ${count(fixes.length, 'fix', 'fixes')} to ${disarm(files.map(shortPath).join(', '))}.`,
        '',
      ]);
    }
    const report = fixes.length > 0 ? await gateway.reload(() => false) : gateway.report;
    const { diagnostics, snapshots } = report;
    // With no lock yet, that every tool is new is no news.
    const isLocked = ({ proxy }: ProxyDifference) =>
      flags.frozen || snapshots.get(proxy)!.lock.tools.size > 0;
    const differences = differencesIn(report).filter(isLocked);
    const isUnproven = differences.length > 0 || diagnostics.some(({ code }) => code === 'source-down');
    const ok = !diagnostics.some(isError) && !(flags.frozen && isUnproven);
    if (flags.json)
      print(process.stdout, [JSON.stringify({ ok, diagnostics: locate(diagnostics), differences }, null, 2)]);
    else {
      printRepairs(diagnostics);
      printDifferences(differences);
      await printDiagnostics(diagnostics, process.stdout);
      printVerdict(report, differences, ok, flags);
    }
    return ok ? 0 : 1;
  });
