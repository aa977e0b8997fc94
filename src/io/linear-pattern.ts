import type * as Re2 from 're2js';
import { lazy } from './lazy.ts';

const re2 = lazy<typeof Re2>('re2js');

/** A pattern that matches in linear time, or none if RE2 cannot read it. In RE2's own syntax a dot matches anything. */
export function compileLinear(pattern: string, syntax: 're2' | 'javascript'): Re2.RE2JS | undefined {
  const { RE2JS } = re2();
  try {
    return syntax === 're2'
      ? RE2JS.compile(pattern, RE2JS.DOTALL)
      : RE2JS.compile(RE2JS.translateRegExp(pattern));
  } catch {
    return undefined;
  }
}
