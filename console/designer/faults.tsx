import type { Finding } from '../../src/admin/shapes.ts';
import { plural } from '../format.ts';
import { Diagnostics } from '../parts/states.tsx';
import { edit, keyOf, type Draft, type Target } from './draft.ts';

export const isFixable = ({ fix, about }: Finding): boolean => fix !== undefined && about !== undefined;

/** A tool may have a fix for its name and another for its arguments. */
export function applyFixes(draft: Draft, findings: readonly Finding[]): Draft {
  const patches = new Map<string, Target & { patch: object }>();
  for (const { fix, about } of findings.filter(isFixable)) {
    const target = { source: about!.source, selector: fix!.primitive.source };
    patches.set(keyOf(target), {
      ...target,
      patch: { ...patches.get(keyOf(target))?.patch, ...fix!.primitive },
    });
  }
  return edit(draft, [...patches.values()], (target) => patches.get(keyOf(target))!.patch);
}

interface Props {
  errors: readonly Finding[];
  hasRow: (target: Target) => boolean;
  onShow: (target: Target) => void;
  onDrop: (target: Target) => void;
  onFix: (findings: readonly Finding[]) => void;
}

/** The errors that are not in the open editor. Those of other tools take one line, however many they are. */
export function OtherFaults({ errors, hasRow, onShow, onDrop, onFix }: Props) {
  const ofTools = errors.filter(({ about }) => about && hasRow(about));
  const fixable = ofTools.filter(isFixable);
  const [first] = ofTools;
  return (
    <>
      <Diagnostics
        list={errors.filter(({ about }) => !about || !hasRow(about))}
        action={({ about }) => about && <button onClick={() => onDrop(about)}>Remove the override</button>}
      />
      {first && (
        <div class="notice error">
          <div>
            {first.subject ? <code>{first.subject}</code> : 'A tool'} has an error
            {ofTools.length > 1 ? `, one of ${plural(ofTools.length, 'error')}.` : '.'}
          </div>
          <button onClick={() => onShow(first.about!)}>Show it</button>
          {fixable.length > 1 && (
            <button onClick={() => onFix(fixable)}>Fix {plural(fixable.length, 'error')}</button>
          )}
        </div>
      )}
    </>
  );
}
